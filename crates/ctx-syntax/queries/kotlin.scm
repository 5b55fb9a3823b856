[(simple_identifier) (interpolated_identifier)] @identifier
(type_identifier) @identifier.type
(this_expression) @this
(super_expression) @super
[(line_comment) (multiline_comment)] @comment
(string_literal) @string @literal
(annotation) @attribute
(annotation (user_type) @text (#any-of? @text "Test" "ParameterizedTest")) @test
[(lambda_literal) (anonymous_function) (for_statement) (anonymous_initializer) (secondary_constructor) (getter)
 (setter) (object_literal)] @scope
(package_header (identifier (simple_identifier) @ignore))
(value_argument . (simple_identifier) @ignore "=")

(class_declaration "interface" (type_identifier) @name (class_body)? @body) @definition.interface
(class_declaration (type_identifier) @name (enum_class_body) @body) @definition.type
(class_declaration (type_identifier) @name (class_body)? @body) @definition.class
(object_declaration (type_identifier) @name (class_body)? @body) @definition.class
(type_alias (type_identifier) @name) @definition.type
(enum_entry (simple_identifier) @name) @definition.constant
(function_declaration
  (simple_identifier) @name
  [(user_type) (nullable_type)]? @type
  (function_body)? @body) @definition.function
(property_declaration
  (variable_declaration (simple_identifier) @name [(user_type) (nullable_type)]? @type)
  (call_expression)? @value) @definition.variable
(class_parameter (simple_identifier) @name [(user_type) (nullable_type)]? @type) @field
(delegation_specifier [(constructor_invocation (user_type) @extends) (user_type) @implements])

(import_header (identifier) @source) @import

(parameter (simple_identifier) @local [(user_type) (nullable_type)]? @type)
[(lambda_parameters (variable_declaration . (_) @local))
 (for_statement (variable_declaration . (_) @local))
 (multi_variable_declaration (variable_declaration . (_) @local))]
(type_parameter (type_identifier) @local.type)

(navigation_expression . (_) @object (navigation_suffix (simple_identifier) @name)) @member
(call_expression . (_) @inner) @call
(user_type (type_identifier) @inner . (type_arguments) @arguments .) @generic
[(user_type (type_identifier) @inner .)
 (nullable_type (user_type) @inner)
 (type_projection (_) @inner .)
 (parenthesized_expression (_) @inner)] @same
