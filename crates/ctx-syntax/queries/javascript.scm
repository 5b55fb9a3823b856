(class_heritage (_) @extends)
(field_definition
  property: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.method
(field_definition property: (_) @name value: (_)? @value) @definition.variable
(formal_parameters (_) @local)
