catalog:
  source: products
  id: id
  text:
  - title
  - description
  category: category
  placeholders:
  - '-'
attributes:
  weight:
    unit: kg
  shelves:
    type: count
  colour:
    type: text
