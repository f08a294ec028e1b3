groceries:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: "{{ env_var('SKYBASKET_DB', 'warehouse.duckdb') }}"
      settings:
        autoinstall_known_extensions: false
