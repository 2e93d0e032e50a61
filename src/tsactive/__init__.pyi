from .data.archive import load_archive as load_archive
from .data.dataset import Dataset as Dataset
from .data.pool import Pool as Pool
from .data.reading import read as read
from .data.scaling import Scaling as Scaling
from .errors import InputError as InputError
from .version import __version__ as __version__
