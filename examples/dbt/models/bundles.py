import skybasket


def model(dbt, session):
    dbt.config(materialized="table")
    warehouse = skybasket.connect(session)
    warehouse.load(dbt.ref("stg_order_lines"), "order_lines", refresh=True)
    run = warehouse.mine("order_lines", top_k=50, min_length=2, min_support=20, reuse=True)
    return run.to_arrow()
