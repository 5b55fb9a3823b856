(name) @identifier
(variable_name (name) @ignore) @identifier
((variable_name) @this (#any-of? @this "$this"))
((relative_scope) @super (#any-of? @super "parent"))
((relative_scope) @this.type (#any-of? @this.type "self" "static"))
(namespace_name (name) @ignore)
(property_element name: (_) @ignore)
(argument name: (_) @ignore)
(comment) @comment
[(string) (encapsed_string) (heredoc_body) (text)] @string @literal
(attribute_list) @attribute
[(const_declaration) (property_declaration)] @wrapper
[(anonymous_function) (arrow_function) (anonymous_class)] @scope

[(class_declaration name: (_) @name) (trait_declaration name: (_) @name)] @definition.class
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.type
(enum_case name: (_) @name) @definition.constant
(const_element . (name) @name) @definition.constant
(function_definition name: (_) @name return_type: (_)? @type) @definition.function
(method_declaration name: (_) @name return_type: (_)? @type) @definition.method
(property_declaration type: (_)? @type (property_element name: (variable_name (name) @name)) @field)
(property_promotion_parameter type: (_)? @type name: (variable_name (name) @name)) @field
(base_clause (_) @extends)
(class_interface_clause (_) @implements)
(use_declaration [(name) (qualified_name)] @extends)

(namespace_use_clause (qualified_name (namespace_name) @source (name) @name) alias: (_)? @alias) @import

[(simple_parameter type: (_)? @type name: (_) @local) (property_promotion_parameter type: (_)? @type name: (_) @local)]
(assignment_expression left: (variable_name) @local right: (_) @value)
(foreach_statement . (_) @each . (_) @local)

(function_call_expression function: (_) @inner) @call
[(member_call_expression object: (_) @object name: (_) @name)
 (nullsafe_member_call_expression object: (_) @object name: (_) @name)
 (scoped_call_expression scope: (_) @object name: (_) @name)] @call
(member_access_expression object: (_) @object name: (_) @name) @member
(class_constant_access_expression . (_) @object . (name) @name) @path
(object_creation_expression . [(name) (qualified_name)] @type) @new
[(qualified_name (name) @inner)
 (named_type (_) @inner)
 (optional_type (_) @inner)
 (parenthesized_expression (_) @inner)] @same
