(type_identifier) @identifier.type
(predefined_type) @literal
(this_type) @this.type
(ambient_declaration) @wrapper
[(function_type) (constructor_type) (call_signature) (construct_signature) (index_signature) (conditional_type)] @scope
[(internal_module name: (_) @ignore body: (_) @open) (module name: (_) @ignore body: (_) @open)]
(ambient_declaration (statement_block) @open)

; Definitions
(function_declaration name: (_) @name return_type: (_) @type) @definition.function
(function_signature name: (_) @name return_type: (_)? @type) @definition.function
(abstract_class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.type
(type_alias_declaration name: (_) @name value: (_) @type) @definition.type
(method_definition
  name: [(property_identifier) (private_property_identifier)] @name
  return_type: (_) @type) @definition.method
(method_signature name: (property_identifier) @name return_type: (_)? @type) @definition.method
(abstract_method_signature name: (_) @name return_type: (_)? @type) @definition.method
(public_field_definition
  name: (_) @name
  value: [(arrow_function return_type: (_)? @type body: (_) @body)
          (function_expression return_type: (_)? @type body: (_) @body)]) @definition.method
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @definition.variable
(interface_body (property_signature name: (_) @name type: (_)? @type) @field)
(type_alias_declaration value: (object_type (property_signature name: (_) @name type: (_)? @type) @field))
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_)? @type) @field
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function return_type: (_)? @type body: (_) @body)
          (function_expression return_type: (_)? @type body: (_) @body)]) @definition.function
(variable_declarator name: (identifier) @name type: (_) @type value: (_)? @value) @definition.variable
(extends_clause value: (_) @extends)
(extends_type_clause type: (_) @extends)
(implements_clause (_) @implements)
(type_alias_declaration value: (intersection_type [(type_identifier) (generic_type)] @extends))
(import_require_clause (identifier) @alias source: (_) @source) @import

; Local variables
(call_expression
  function: (member_expression object: (_) @each property: (_) @text)
  arguments: (arguments
    . (arrow_function parameters: (formal_parameters . (required_parameter pattern: (identifier) @local !type))))
  (#any-of? @text "map" "filter" "forEach" "find" "some" "every" "flatMap"))
(required_parameter pattern: (_) @local type: (_)? @type value: (_)? @value)
(optional_parameter pattern: (_) @local type: (_)? @type)
(index_signature name: (_) @local)
(type_parameter name: (_) @local.type constraint: (constraint (_) @type)?)
(mapped_type_clause name: (_) @local.type)
(infer_type . (type_identifier) @local.type)

; Expressions and types
(nested_type_identifier module: (_) @object name: (_) @name) @member
(generic_type name: (_) @inner type_arguments: (_) @arguments) @generic
(array_type (_) @inner) @list
(as_expression . (_) . (_) @type) @instance
[(type_annotation (_) @inner)
 (parenthesized_type (_) @inner)
 (readonly_type (_) @inner)
 (union_type . (_) @inner . (literal_type))
 (non_null_expression (_) @inner)
 (as_expression . (_) @inner .)
 (satisfies_expression . (_) @inner)] @same
