select * from {{ ref('daily') }} where value < 0
