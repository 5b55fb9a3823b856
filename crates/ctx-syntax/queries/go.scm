[(identifier) (package_identifier)] @identifier
(type_identifier) @identifier.type
(package_clause (_) @name) @module
(comment) @comment
[(interpreted_string_literal) (raw_string_literal)] @string @literal
[(int_literal) (float_literal) (rune_literal) (true) (false)] @literal
[(type_declaration) (const_declaration) (var_declaration)] @wrapper
[(block) (func_literal) (function_type) (if_statement) (for_statement) (expression_switch_statement)
 (type_switch_statement) (expression_case) (type_case) (communication_case) (default_case)] @scope

; A key names a field, unless the literal is a map or a list.
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type) (struct_type)]
  body: (literal_value (keyed_element . (literal_element (identifier) @ignore))))
(literal_element (literal_value (keyed_element . (literal_element (identifier) @ignore))))

; Definitions
(function_declaration
  name: (_) @name
  result: (_)? @type) @definition.function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name
  result: (_)? @type) @definition.method
(method_elem
  name: (_) @name
  result: (_)? @type) @definition.method
(type_spec name: (_) @name type: (struct_type (field_declaration_list) @body)) @definition.class
(type_spec name: (_) @name type: (interface_type "{" @body)) @definition.interface
(type_spec name: (_) @name type: (_) @type) @definition.type
(type_alias name: (_) @name type: (_) @type) @definition.type
(const_spec name: (identifier) @name type: (_)? @type) @definition.constant
(var_spec . name: (_) @name type: (_)? @type value: (expression_list . (_) @value)?) @definition.variable
(var_spec name: (identifier) @name type: (_)? @type) @definition.variable
(type_spec type: (struct_type (field_declaration_list (field_declaration name: (field_identifier) @name type: (_) @type) @field)))
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @extends))))
(type_spec type: (interface_type (type_elem . (_) @extends .)))

(import_spec name: (_)? @alias path: (_) @source) @import

; Local variables
(parameter_declaration name: (identifier) @local type: (_) @type)
(variadic_parameter_declaration name: (_) @local)
(short_var_declaration
  left: (expression_list . (identifier) @inner . (identifier) @argument) @local @pair
  right: (expression_list . (call_expression) @value .))
(short_var_declaration left: (expression_list . (identifier) @local) right: (expression_list . (_) @value))
(short_var_declaration left: (expression_list . (_) (identifier) @local) right: (_) @after)
(range_clause left: (expression_list . (_) . (identifier) @local) ":=" right: (_) @each)
(range_clause left: (expression_list . (identifier) @local) ":=" right: (_) @after)
(receive_statement left: (_) @local ":=" right: (_) @after)
(type_switch_statement alias: (_) @local value: (_) @after)
(type_parameter_declaration name: (identifier) @local.type type: (type_constraint . (_) @type))

; Expressions and types
(selector_expression operand: (_) @object field: (_) @name) @member
(qualified_type package: (_) @object name: (_) @name) @member
(call_expression function: (identifier) @text arguments: (argument_list . (_) @type) (#any-of? @text "new" "make")) @instance
(call_expression function: (_) @inner) @call
(call_expression function: (index_expression operand: (identifier) @inner) @same)
(parameter_list . (parameter_declaration type: (_) @inner) . (parameter_declaration type: (_) @argument)) @pair
(parameter_list . (parameter_declaration type: (_) @inner) .) @same
[(composite_literal type: (_) @type) (type_assertion_expression type: (_) @type)] @instance
(type_conversion_expression type: (_) @type) @new
(index_expression operand: (_) @inner) @element
[(slice_type element: (_) @inner)
 (array_type element: (_) @inner)
 (map_type value: (_) @inner)] @list
[(pointer_type (_) @inner)
 (generic_type type: (_) @inner)
 (parenthesized_type (_) @inner)
 (parenthesized_expression (_) @inner)
 (slice_expression operand: (_) @inner)
 (unary_expression operator: ["&" "*"] operand: (_) @inner)] @same
