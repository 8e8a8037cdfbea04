"""Linear and generalised mixed models, with lme4's formulas and lmerTest's degrees of freedom."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
