version: 2

models:
  - name: mart_cross_sell
    columns:
      - name: sku
        data_tests: [unique, not_null]
