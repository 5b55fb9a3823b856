(simple_identifier) @identifier
(type_identifier) @identifier.type
(self_expression) @this
(super_expression) @super
[(comment) (multiline_comment)] @comment
[(line_string_literal) (multi_line_string_literal)] @string @literal
(attribute) @attribute
(attribute (user_type) @text (#any-of? @text "Test")) @test
[(lambda_literal) (for_statement) (computed_property) (deinit_declaration)] @scope
(value_argument_label (simple_identifier) @ignore)
(parameter external_name: (_) @ignore)

(class_declaration declaration_kind: "extension" name: (_) @type (inheritance_specifier (_) @contract)?) @extension
(class_declaration declaration_kind: "enum" name: (_) @name) @definition.type
(class_declaration declaration_kind: ["class" "struct" "actor"] name: (_) @name) @definition.class
(protocol_declaration name: (_) @name) @definition.interface
(typealias_declaration name: (type_identifier) @name) @definition.type
(enum_entry name: (_) @name) @definition.constant
(function_declaration name: (simple_identifier) @name [(user_type) (optional_type)]? @type) @definition.function
(protocol_function_declaration name: (simple_identifier) @name [(user_type) (optional_type)]? @type) @definition.method
(init_declaration name: "init" @name) @definition.method
(property_declaration
  name: (pattern (simple_identifier) @name)
  (type_annotation)? @type
  value: (_)? @value) @definition.variable
(inheritance_specifier inherits_from: (_) @extends)

(import_declaration (identifier) @source) @import.all

(parameter name: (simple_identifier) @local [(user_type) (optional_type)]? @type)
(lambda_parameter name: (simple_identifier) @local)
(for_statement item: (_) @local)
[(if_statement bound_identifier: (_) @local) (guard_statement bound_identifier: (_) @local)]
(type_parameter . (type_identifier) @local.type)

(navigation_expression target: (_) @object suffix: (navigation_suffix suffix: (simple_identifier) @name)) @member
(call_expression . (_) @inner) @call
(user_type (type_identifier) @inner . (type_arguments) @arguments .) @generic
[(user_type (type_identifier) @inner .)
 (optional_type . (_) @inner)
 (type_annotation (_) @inner)
 (try_expression expr: (_) @inner)
 (await_expression expr: (_) @inner)] @same
