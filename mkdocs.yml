site_name: onnx_array
theme:
  font: false
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            separate_signature: true
            filters: ["!^_"]
nav:
  - index.md
  - getting-started.md
  - Guide:
      - eager-and-lazy.md
      - dynamic-shapes.md
      - debugging.md
      - jit.md
      - exporting.md
      - scikit-learn.md
      - scikit-learn-estimators.md
      - scipy.md
      - dask.md
  - Functions and types:
      - linalg.md
      - fft.md
      - dtypes.md
      - npx.md
      - interop.md
      - api.md
  - Figures and limits:
      - performance.md
      - conformance.md
      - precision.md
      - runtimes.md
      - limits.md
  - architecture.md
