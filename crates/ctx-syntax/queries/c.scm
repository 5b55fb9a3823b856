(identifier) @identifier
(type_identifier) @identifier.type
(comment) @comment
(string_literal) @string @literal
(compound_statement) @scope

(function_definition
  type: (_)? @type
  declarator: [(function_declarator declarator: (identifier) @name)
               (_ (function_declarator declarator: (identifier) @name))
               (_ (_ (function_declarator declarator: (identifier) @name)))]) @definition.function
(declaration
  type: (_)? @type
  declarator: [(function_declarator declarator: (identifier) @name)
               (pointer_declarator (function_declarator declarator: (identifier) @name))]) @definition.function
(preproc_function_def name: (_) @name value: (_)? @body) @definition.function
(preproc_def name: (_) @name value: (_)) @definition.constant
(type_definition
  type: (_) @type
  declarator: [(type_identifier) @name
               (pointer_declarator (type_identifier) @name)
               (function_declarator (parenthesized_declarator (pointer_declarator (type_identifier) @name)))]) @definition.type @open
[(struct_specifier name: (type_identifier) @name body: (_))
 (union_specifier name: (type_identifier) @name body: (_))] @definition.class
(enum_specifier name: (type_identifier) @name body: (_)) @definition.type @open
(enumerator name: (_) @name) @definition.constant
(declaration
  type: (_) @type
  declarator: [(identifier) @name
               (_ declarator: (identifier) @name)
               (init_declarator declarator: (_ declarator: (identifier) @name))]) @definition.variable
(field_declaration
  type: (_) @type
  declarator: [(field_identifier) @name (pointer_declarator (field_identifier) @name)]) @field

(preproc_include path: (_) @source) @import.all

(parameter_declaration type: (_) @type declarator: [(identifier) @local (_ (identifier) @local) (_ (_ (identifier) @local))])
(preproc_params (identifier) @local)

(call_expression function: (_) @inner) @call
(field_expression argument: (_) @object field: (_) @name) @member
[(struct_specifier name: (_) @inner !body)
 (parenthesized_expression (_) @inner)
 (pointer_expression argument: (_) @inner)] @same
