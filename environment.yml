# The packages that the course needs, for conda and for Binder. Then install contactlib itself: see the README.
name: contactlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - biopython
  - filelock
  - gemmi
  - ipywidgets
  - jupyterlab
  - lazy-loader
  - matplotlib-base
  - numpy
  - pandas
  - papermill
  - pip
  - pooch
  - psutil
  - py3dmol
  - pyarrow
  - pytorch-cpu
  - requests
  - safetensors
  - seaborn-base
  - tqdm
  - transformers
  - pip:
      - pyhmmer  # not on conda-forge
