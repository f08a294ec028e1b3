import skybasket


def model(dbt, session):
    dbt.config(materialized="table")
    warehouse = skybasket.connect(session)
    warehouse.load(dbt.ref("stg_order_lines"), "order_lines", refresh=True)
    return warehouse.bundles("order_lines", top_k=50, reuse=True).to_arrow()
