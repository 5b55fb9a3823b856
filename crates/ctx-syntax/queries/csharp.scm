(identifier) @identifier
"this" @this
"base" @super
[(comment) (documentation_comment)] @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal) (interpolated_string_expression)] @string @literal
(predefined_type) @literal
(attribute_list) @attribute
(attribute_list (attribute name: (_) @text) (#any-of? @text "Fact" "Theory" "Test" "TestCase" "TestMethod")) @test
[(block) (lambda_expression) (foreach_statement)] @scope
(argument name: (_) @ignore)

[(class_declaration name: (_) @name) (struct_declaration name: (_) @name) (record_declaration name: (_) @name)] @definition.class
(interface_declaration name: (_) @name) @definition.interface
[(enum_declaration name: (_) @name) (delegate_declaration name: (_) @name)] @definition.type
(enum_member_declaration name: (_) @name) @definition.constant
(method_declaration returns: (_) @type name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(local_function_statement type: (_) @type name: (_) @name) @definition.function
(property_declaration type: (_) @type name: (_) @name) @definition.variable
(field_declaration
  (modifier) @text
  (variable_declaration type: (_) @type (variable_declarator name: (_) @name))
  (#any-of? @text "const")) @definition.constant
(variable_declaration type: (implicit_type) (variable_declarator name: (_) @name (_) @value .) @definition.variable)
(variable_declaration type: (_) @type (variable_declarator name: (_) @name) @definition.variable)
(base_list [(identifier) (generic_name) (qualified_name)] @extends)

(using_directive !name (_) @source) @import.all

(parameter type: (_)? @type name: (_) @local)
(lambda_expression parameters: (implicit_parameter) @identifier @local)
(foreach_statement left: (identifier) @local right: (_) @each)
(type_parameter name: (_) @local.type)

(member_access_expression expression: _ @object name: [(generic_name (identifier) @name) (identifier) @name]) @member
(conditional_access_expression
  condition: (_) @object
  [(member_binding_expression name: (identifier) @name) @member
   (invocation_expression function: (member_binding_expression name: (identifier) @name) @member)])
(qualified_name qualifier: (_) @object name: (identifier) @name) @member
(invocation_expression function: (_) @inner) @call
(object_creation_expression type: (_) @type) @new
(generic_name (identifier) @inner (type_argument_list) @arguments) @generic
(array_type type: (_) @inner) @list
[(nullable_type type: (_) @inner) (parenthesized_expression (_) @inner) (await_expression (_) @inner)] @same
