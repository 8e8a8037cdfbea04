site_name: Inducta
site_description: A Python toolkit for the science of learning from few examples
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, toc.follow]
nav:
  - Start: index.md
  - Tutorials:
      - tutorials/number-game.md
      - tutorials/paper.md
      - tutorials/your-data.md
      - tutorials/follow-up.md
      - Coming from R: from-r.md
  - Concepts: [number-game.md, own-concepts.md]
  - Functions: [functions.md, own-kernel.md, predictability.md]
  - People: [studies.md, experiments.md, hosting.md, study-reference.md, analysis.md, modeling.md, paradigms.md, mixed-models.md, people.md, categories.md, drawings.md]
  - Reference: [files.md, Sources: sources.md, evidence.md, speed.md, architecture.md, api.md]
exclude_docs: "*.py*"
hooks: [docs/public_names.py, docs/run_tutorials.py]
validation:
  anchors: warn
markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_", "!^summary$"]
            show_bases: false
            heading_level: 3
            show_root_full_path: true
            show_root_heading: true
            show_source: false
            merge_init_into_class: true
