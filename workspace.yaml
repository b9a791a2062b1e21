load_from:
  - python_module:
      module_name: ghost_platform.definitions
