-- The synthetic file that `skybasket example` writes. Its first line is a title.
select
    "Order ID" as order_id,
    "SKU" as sku,
    "Description" as description,
    "Quantity"::integer as quantity,
    "Unit Price"::decimal(10, 2) as unit_price
from read_csv('{{ env_var("GROCERIES_CSV", "groceries.csv") }}', skip = 1, header = true, all_varchar = true)
where "Description" <> 'Delivery'
