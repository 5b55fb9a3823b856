; What C++ adds to C.

(namespace_identifier) @identifier.type
(namespace_definition name: (_) @ignore)
(this) @this
(raw_string_literal) @string @literal
(template_declaration) @wrapper
[(lambda_expression) (for_range_loop)] @scope

(class_specifier name: (type_identifier) @name body: (_)) @definition.class
(alias_declaration name: (_) @name type: (_) @type) @definition.type
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @extends)
(function_definition
  type: (_)? @type
  declarator: [(function_declarator declarator: [(field_identifier) (destructor_name) (operator_name)] @name)
               (_ (function_declarator declarator: [(field_identifier) (operator_name)] @name))]) @definition.function
(function_definition
  type: (_)? @type
  declarator: [(function_declarator
                 declarator: [(qualified_identifier name: (qualified_identifier scope: (_) @owner name: (_) @name))
                              (qualified_identifier scope: (_) @owner name: (_) @name)])
               (_ (function_declarator
                    declarator: (qualified_identifier scope: (_) @owner name: (_) @name)))]) @definition.method
(field_declaration
  type: (_) @type
  declarator: [(function_declarator declarator: (field_identifier) @name)
               (_ (function_declarator declarator: (field_identifier) @name))]) @definition.method

(declaration
  type: (placeholder_type_specifier)
  declarator: (init_declarator declarator: (identifier) @name value: (_) @value)) @definition.variable
(optional_parameter_declaration type: (_) @type declarator: (_) @local)
(for_range_loop declarator: (_) @local right: (_) @each)
(type_parameter_declaration (type_identifier) @local.type)

(qualified_identifier scope: (_) @object name: [(_ name: (_) @name) (_) @name]) @path
(new_expression type: (_) @type) @new
(template_type name: (_) @inner arguments: (_) @arguments) @generic
[(template_function name: (_) @inner) (type_descriptor type: (_) @inner)] @same
