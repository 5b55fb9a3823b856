//! Codex's commands, which may outlast the call that starts them and may be called from a script.

use super::command_line;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::{Tool, Use, job_ended};
use crate::store::journal::What;

/// What a call asks of the shell.
enum Ask {
    Start(String),
    /// More output of the process with this id.
    Poll(String),
}

/// What the shell answered.
#[derive(Default)]
struct Progress {
    code: Option<i64>,
    /// Set while it runs.
    process: Option<String>,
    output: String,
}

struct Unfinished {
    process: String,
    call: String,
    command: String,
    output: String,
}

#[derive(Default)]
pub struct ShellCalls {
    unfinished: Vec<Unfinished>,
    /// A command has been reported as an item since the last call.
    itemised: bool,
}

impl ShellCalls {
    pub fn call_starts(&mut self) {
        self.itemised = false;
    }

    /// The events, each with its key, of a command that has ended with a row of its own.
    pub fn item(&mut self, key: &str, run: &Object) -> Vec<(String, What)> {
        self.itemised = true;
        let process = run.get("process_id").0.trim_matches('"');
        self.unfinished.retain(|run| run.process != process && run.call != key);
        let ok = run.get("exit_code").0.parse::<i64>().ok().map(|code| code == 0);
        let output = run.text("aggregated_output").into_owned();
        let ran = command_line(run.get("command")).map(|command| What::Command { command, ok, output });
        ran.into_iter().chain([job_ended(process)]).map(|what| (key.to_owned(), what)).collect()
    }

    pub fn result(&mut self, call: &str, tool: &Tool) -> Vec<(String, What)> {
        let steps = match (tool.name, super::tool_use(tool)) {
            ("exec", _) => script_steps(&tool.input.text(), tool.result),
            ("write_stdin", _) => {
                vec![(
                    Ask::Poll(tool.input.get("session_id").0.to_owned()),
                    progress(&tool.result.blocks_text()),
                )]
            }
            (_, Use::Run(command)) => vec![(Ask::Start(command), progress(&tool.result.blocks_text()))],
            _ => Vec::new(),
        };
        let is_script = tool.name == "exec";
        let mut events = Vec::new();
        for (index, (ask, Progress { code, process, output })) in steps.into_iter().enumerate() {
            let (call, ok) = (
                if is_script { format!("{call} {index}") } else { call.to_owned() },
                code.map(|code| code == 0),
            );
            match (ask, process) {
                (Ask::Start(command), Some(process)) => {
                    self.unfinished.push(Unfinished { process, call, command, output })
                }
                (Ask::Start(_), None) if is_script && self.itemised => {}
                // With no code and no script, the command was refused.
                (Ask::Start(command), None) if is_script || ok.is_some() => {
                    events.push((call, What::Command { command, ok, output }))
                }
                (Ask::Start(_), None) => {}
                (Ask::Poll(process), _) => {
                    let index = self.unfinished.iter().position(|run| run.process == process);
                    index.into_iter().for_each(|index| self.unfinished[index].output += &output);
                    if ok.is_some() {
                        let run = index.map(|index| self.unfinished.remove(index));
                        events.extend(run.map(|Unfinished { call, command, output, .. }| {
                            (call, What::Command { command, ok, output })
                        }));
                        events.push((call, job_ended(&process)));
                    }
                }
            }
        }
        events
    }

    /// What still runs when a turn ends.
    pub fn jobs(&self) -> Vec<What> {
        let job = |run: &Unfinished| What::Job {
            key: run.process.clone(),
            text: run.command.clone(),
            running: true,
        };
        self.unfinished.iter().map(job).collect()
    }
}

/// An answer is JSON, or some lines of status and then the output.
fn progress(answer: &str) -> Progress {
    let fields = Json(answer).object();
    if let Some(output) = Some(fields.get("output")).filter(|output| !output.0.is_empty()) {
        let code = [fields.get("exit_code"), fields.get("metadata").get("exit_code")];
        return Progress {
            code: code.iter().find_map(|code| code.0.parse().ok()),
            process: fields.get("session_id").number().map(|id| id.to_string()),
            output: output.text().into_owned(),
        };
    }
    let (head, output) = answer.split_once("Output:\n").unwrap_or(("", answer));
    let field = |name: &str| head.lines().find_map(|line| line.strip_prefix(name));
    Progress {
        code: field("Process exited with code ").or(field("Exit code: ")).and_then(|code| code.parse().ok()),
        process: field("Process running with session ID ").map(str::to_owned),
        output: output.to_owned(),
    }
}

/// The shell calls that a script spells out. What it printed is theirs only if there is one answer for each.
fn script_steps(script: &str, result: Json) -> Vec<(Ask, Progress)> {
    let calls: Vec<_> = script.split("tools.").skip(1).collect();
    let answers: Vec<_> = result.items().into_iter().skip(1).map(|block| block.get("text").text()).collect();
    let step = |(index, call): (usize, &&str)| {
        let ask = match call.split_once('(')? {
            ("exec_command", arguments) => Ask::Start(literal(argument(arguments, "cmd")?)?),
            ("shell_command", arguments) => Ask::Start(literal(argument(arguments, "command")?)?),
            ("write_stdin", arguments) => Ask::Poll(
                argument(arguments, "session_id")?.chars().take_while(char::is_ascii_digit).collect(),
            ),
            _ => return None,
        };
        Some((
            ask,
            if answers.len() == calls.len() { progress(&answers[index]) } else { Progress::default() },
        ))
    };
    calls.iter().enumerate().filter_map(step).collect()
}

fn argument<'a>(arguments: &'a str, name: &str) -> Option<&'a str> {
    Some(arguments.split_once(name)?.1.trim_start_matches(['"', ' ']).strip_prefix(':')?.trim_start())
}

/// The JavaScript string at the start of the text.
fn literal(text: &str) -> Option<String> {
    match text.chars().next()? {
        '"' => serde_json::Deserializer::from_str(text).into_iter().next()?.ok(),
        quote @ ('\'' | '`') => text[1..].split(quote).next().map(str::to_owned),
        _ => None,
    }
}
