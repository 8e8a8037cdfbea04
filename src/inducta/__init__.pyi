from . import behavior as behavior
from . import concepts as concepts
from . import functions as functions
from . import modeling as modeling
from . import stats as stats
from . import study as study
from . import tables as tables
from . import workflows as workflows
from .errors import InputError as InputError

__version__: str
