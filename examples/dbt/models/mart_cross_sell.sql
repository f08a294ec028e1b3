{{ config(materialized='table') }}

-- For each product in a bundle or among its add-ons, that bundle. No product is in two.
select
    unnest(items || add_ons) as sku,
    unnest(labels || add_on_labels) as product,
    labels as bundle,
    excess_utility,
    support,
    adjusted_lift
from {{ ref('bundles') }}
