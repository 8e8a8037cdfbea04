from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .fit import MixedFit as MixedFit
from .generalized import glmm as glmm
from .linear import lmm as lmm
from .means import Means as Means
