site_name: ontosim
site_description: Semantic similarity for any ontology
strict: true
use_directory_urls: false # So that the pages also open from disk.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # It would come from the network. Pygments colours the code instead.
  navigation_depth: 2
extra_css: [manual.css]
hooks: [docs/help_hook.py]
exclude_docs: |
  *.py
  __pycache__/

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_source: false
            show_bases: false
            inherited_members: true
            show_root_toc_entry: false
            separate_signature: true
            show_signature_annotations: true
            filters: ["!^_"]
            show_attribute_values: false
            show_labels: false
            summary: {functions: true}

nav:
  - Home: index.md
  - Guides:
      - compare.md
      - matrix.md
      - rank.md
      - enrich.md
      - cluster.md
      - ground.md
      - match.md
      - discover.md
      - learn.md
      - evaluate.md
  - Reference:
      - commands.md
      - options.md
      - python.md
      - api.md
      - inputs.md
      - hierarchies.md
      - tables.md
      - annotations.md
      - service-files.md
      - other-tools.md
      - glossary.md
  - Methods:
      - measures.md
      - pseudo-concepts.md
      - ranking-method.md
      - semantic-field.md
      - matching-method.md
      - discovery-method.md
  - Evidence and limits:
      - accuracy.md
      - performance.md
      - limits.md
