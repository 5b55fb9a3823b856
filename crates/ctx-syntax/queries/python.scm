(identifier) @identifier
((identifier) @this (#any-of? @this "self" "cls"))
(call function: (identifier) @text (#any-of? @text "super")) @super
(keyword_argument name: (_) @ignore)
(keyword_pattern . (identifier) @ignore)
(comment) @comment
(string) @string @literal
[(concatenated_string) (integer) (float) (true) (false) (list) (dictionary) (set) (tuple)] @literal
[(list_comprehension) (dictionary_comprehension) (set_comprehension) (generator_expression)] @scope @literal
(lambda) @scope
(decorator) @attribute
(decorated_definition) @wrapper

; Definitions
(function_definition
  name: (_) @name
  return_type: (_)? @type
  body: (block . (expression_statement (string (string_content) @documentation))?)) @definition.function
(class_definition
  name: (_) @name
  body: (block . (expression_statement (string (string_content) @documentation))?)) @definition.class
(class_definition superclasses: (argument_list [(identifier) (attribute)] @extends))
(class_definition superclasses: (argument_list (subscript value: (_) @inner) @same @extends))
(type_alias_statement . (type (identifier) @name) (type) @type) @definition.type
(assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @definition.variable
(assignment
  left: (attribute object: (identifier) @text attribute: (_) @name)
  type: (_)? @type
  right: (_)? @value
  (#any-of? @text "self")) @field

; Imports
[(import_statement) (import_from_statement)] @imports
(import_statement name: (dotted_name . (identifier) @source @alias) @import)
(import_statement name: (dotted_name . (identifier) . (identifier)) @source @import)
(import_statement name: (aliased_import name: (_) @source alias: (_) @alias) @import)
(import_from_statement module_name: (_) @source name: (dotted_name (identifier) @name) @import)
(import_from_statement
  module_name: (_) @source
  name: (aliased_import name: (dotted_name (identifier) @name) alias: (_) @alias) @import)
(import_from_statement module_name: (_) @source (wildcard_import) @import.all)

; Local variables
(parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @local)
(lambda_parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @local)
(typed_parameter . (identifier) @local type: (_) @type)
(typed_parameter . [(list_splat_pattern) (dictionary_splat_pattern)] @local)
(default_parameter name: (_) @local value: (_) @after)
(typed_default_parameter name: (_) @local type: (_) @type value: (_) @after)
(assignment left: [(pattern_list) (tuple_pattern) (list_pattern)] @local.hoisted)
(named_expression name: (_) @local.hoisted value: (_) @value)
(for_statement left: (_) @local right: (_) @each)
(for_in_clause left: (_) @local.hoisted right: (_) @each)
(as_pattern . (_) @value alias: (as_pattern_target (_) @local))
(case_pattern (dotted_name . (identifier) @local .))
[(global_statement (identifier) @global) (nonlocal_statement (identifier) @global)]

; Expressions and types
(attribute object: (_) @object attribute: (_) @name) @member
(call function: (_) @inner) @call
(type (string (string_content) @inner @identifier) @same)
(type (subscript value: (_) @inner subscript: (_) @argument .) @generic)
(type (binary_operator left: (_) @inner right: (none)) @same)
(generic_type . (_) @inner (type_parameter) @arguments) @generic
(subscript value: (_) @inner subscript: (slice)) @same
(subscript value: (_) @inner) @element
[(type (_) @inner)
 (union_type . (_) @inner . (type (none)))
 (parenthesized_expression (_) @inner)
 (await (_) @inner)
 (assignment right: (_) @inner)] @same
