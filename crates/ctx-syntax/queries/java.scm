(identifier) @identifier
(type_identifier) @identifier.type
(this) @this
(super) @super
[(line_comment) (block_comment)] @comment
(string_literal) @string @literal
[(annotation) (marker_annotation)] @attribute
([(annotation name: (_) @text) (marker_annotation name: (_) @text)] @test (#any-of? @text "Test" "ParameterizedTest"))
[(block) (lambda_expression) (enhanced_for_statement) (catch_clause)] @scope
(object_creation_expression (class_body) @scope)
(package_declaration (_) @ignore)

[(class_declaration name: (_) @name) (record_declaration name: (_) @name)] @definition.class
[(interface_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)] @definition.interface
(enum_declaration name: (_) @name) @definition.type
(enum_constant name: (_) @name) @definition.constant
(method_declaration type: (_) @type name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @definition.variable
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @definition.constant
(superclass (_) @extends)
(extends_interfaces (type_list (_) @extends))
(super_interfaces (type_list (_) @implements))

(import_declaration (scoped_identifier scope: (_) @source name: (_) @name) .) @import
(import_declaration (_) @source (asterisk)) @import.all

(formal_parameter type: (_) @type name: (_) @local)
(catch_formal_parameter name: (_) @local)
(spread_parameter (variable_declarator name: (_) @local))
(local_variable_declaration type: (_) @text declarator: (_ name: (_) @local value: (_) @value) (#any-of? @text "var"))
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @local))
(enhanced_for_statement type: (_) @type name: (_) @local)
(resource type: (_) @type name: (_) @local)
(lambda_expression parameters: [(identifier) (inferred_parameters)] @local)
(type_parameter (type_identifier) @local.type)

(method_invocation object: (_)? @object name: (_) @name) @call
(field_access object: (_) @object field: (_) @name) @member
(method_reference . (_) @object (identifier) @name) @member
(scoped_type_identifier . (_) @object (type_identifier) @name .) @member
(object_creation_expression type: (_) @type) @new
(cast_expression type: (_) @type) @instance
(generic_type . (_) @inner (type_arguments) @arguments) @generic
(array_type element: (_) @inner) @list
(array_access array: (_) @inner) @element
(parenthesized_expression (_) @inner) @same
