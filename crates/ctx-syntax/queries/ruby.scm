(identifier) @identifier
(constant) @identifier
(self) @this
(comment) @comment
[(string) (simple_symbol) (heredoc_body)] @string @literal
[(block) (do_block) (lambda)] @scope

(class name: [(constant) @name (scope_resolution name: (_) @name)]) @definition.class
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @definition.class
(superclass (_) @extends)
(call
  method: (identifier) @text
  arguments: (argument_list [(constant) (scope_resolution)] @implements)
  (#any-of? @text "include" "extend" "prepend"))
[(method name: (_) @name [(body_statement) "end"]? @body)
 (singleton_method name: (_) @name [(body_statement) "end"]? @body)] @definition.function
(assignment left: (constant) @name right: (_) @value) @definition.constant

(call
  method: (identifier) @text
  arguments: (argument_list . (string) @source)
  (#any-of? @text "require" "require_relative")) @import.all

(assignment left: (identifier) @local right: (_) @value)
(left_assignment_list) @local
[(method_parameters) (block_parameters) (lambda_parameters)] @local
[(optional_parameter value: (_) @expression) (keyword_parameter value: (_) @expression)]

(call receiver: [(constant) (scope_resolution)] @type method: (identifier) @text @ignore (#any-of? @text "new")) @new
(call receiver: (_)? @object method: (_) @name) @call
; A bare word on a line of its own can only be a call.
(body_statement (identifier) @name @call)
(scope_resolution scope: (_) @object name: (_) @name) @path
