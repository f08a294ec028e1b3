{{ config(materialized='table') }}

-- For each product, the bundle with it that earns most, among those bought together far more than by chance.
with members as (
    select unnest(items) as sku, unnest(labels) as product, labels as bundle, utility, support, lift
    from {{ ref('bundles') }}
    where lift > 3
)

select *
from members
qualify row_number() over (partition by sku order by utility desc, bundle) = 1
