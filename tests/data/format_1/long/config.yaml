catalog:
  source: products
  id: id
  text:
  - title
  - description
  category: category
  placeholders:
  - '-'
  values:
    source: values
attributes:
  weight:
    unit: kg
  shelves:
    type: count
  colour:
    type: text
model: ../wide/output/models/7b781b4795b5
