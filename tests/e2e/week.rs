//! Threads are found, named and ended by what happens in them.

use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;
use crate::threads::leave;

/// A request, the file that it leads to, and the commit that follows. A leading `+` goes on in the same conversation.
type Step = (&'static str, &'static str, &'static str);

const ENGLISH: [&[Step]; 5] = [
    &[
        ("whats the python version in here", "", ""),
        ("+ok add a --json flag to the list cmd", "cli.py", ""),
        ("+lgtm commit", "cli.py", "Add --json to list"),
    ],
    &[
        ("typo in the readme, second para", "README.md", ""),
        ("commit and push", "README.md", "Fix a typo"),
        ("need config file loading, toml pls. no new deps", "config.py", ""),
    ],
    &[
        ("why does pytest take so long lol", "", ""),
        ("continue with the config stuff", "config.py", ""),
        ("bump the version to 1.4", "version.txt", "Release 1.4"),
    ],
    &[
        ("users say dates are off by one in australia??", "dates.py", ""),
        ("+yep thats it, commit", "dates.py", "Use local dates"),
        ("how do i squash two commits again", "", ""),
    ],
    &[
        ("start on csv export for invoices, just the skeleton for now", "export.py", ""),
        ("thx", "", ""),
        ("can u explain what dates.py does", "", ""),
    ],
];
const RUSSIAN: [&[Step]; 5] = [
    &[
        ("какая тут версия питона вообще", "", ""),
        ("+добавь флаг --json в команду списка", "cli.py", ""),
        ("+норм, коммить", "cli.py", "Флаг --json"),
    ],
    &[
        ("в ридми опечатка во втором абзаце", "README.md", ""),
        ("закоммить и запушь", "README.md", "Опечатка"),
        ("нужна загрузка конфига из файла, без новых зависимостей", "config.py", ""),
    ],
    &[
        ("почему тесты так долго идут", "", ""),
        ("продолжай", "config.py", ""),
        ("подними версию пакета до 1.4", "version.txt", "Релиз 1.4"),
    ],
    &[
        ("юзеры пишут что даты съезжают на день в австралии", "dates.py", ""),
        ("+да, оно, коммить", "dates.py", "Местные даты"),
        ("как склеить два коммита напомни", "", ""),
    ],
    &[
        ("начни экспорт счетов в csv, пока только каркас", "export.py", ""),
        ("спс", "", ""),
        ("объясни что делает функция разбора дат", "", ""),
    ],
];

fn titles(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    sandbox
        .json(args)
        .as_array()
        .unwrap()
        .iter()
        .map(|thread| thread["title"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_week_of_work_ends_with_only_its_unfinished_jobs() {
    for week in [ENGLISH, RUSSIAN] {
        let plain = Sandbox::new();
        for sandbox in [Sandbox::new().with_model(), Some(plain)].into_iter().flatten() {
            sandbox.with("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z").git(&[
                "commit",
                "-q",
                "--amend",
                "--no-edit",
            ]);
            let mut open = None;
            for (day, steps) in (1..).zip(week) {
                for (hour, (request, path, subject)) in (10..).zip(steps) {
                    let at = |minute| format!("2027-03-0{day}T{hour}:{minute}:00Z");
                    if !request.starts_with('+') {
                        drop(open.take());
                    }
                    let agent: &mut Agent = open.get_or_insert_with(|| Agent::start(&sandbox.at(&at(10))).0);
                    agent.shell = agent.shell.at(&at(20));
                    agent.prompt(request.trim_start_matches('+'));
                    agent.shell = agent.shell.at(&at(30));
                    if !subject.is_empty() {
                        if sandbox.git(&["status", "--porcelain", "--", path]).is_empty() {
                            agent.write(path, request);
                        }
                        sandbox.git(&["add", path]);
                        let said = sandbox.with("GIT_COMMITTER_DATE", at(31)).git(&["commit", "-m", subject]);
                        agent.shell = agent.shell.at(&at(31));
                        agent.ran(&format!("git commit -m '{subject}'"), 0, &said);
                    } else if !path.is_empty() {
                        agent.write(path, request);
                    }
                    agent.reply("OK.");
                }
            }
            drop(open);
            let unfinished = titles(&sandbox.at("2027-03-06T09:00:00Z"), &["threads"]);
            let expected = [week[4][0].0, week[1][2].0]
                .map(|request| request.split_inclusive(". ").next().unwrap().trim());
            assert_eq!(unfinished, expected);
        }
    }
}

#[test]
fn a_thread_is_named_for_its_work_and_not_for_a_warm_up_or_a_finished_task() {
    let sandbox = Sandbox::new();
    let (mut agent, _) = Agent::start(&sandbox);
    let name = |agent: &Agent| agent.shell.json(&["ledger", "show"])["name"].as_str().unwrap().to_owned();
    agent.turn("which python version is this", "3.12.");
    agent.turn("add a json flag to the list command", "Shall I use the standard library?");
    agent.prompt("yes");
    agent.write("cli.py", "");
    agent.reply("Added.");
    check(&name(&agent), &["add-a-json-flag"]);
    agent.prompt("commit");
    agent.ran("git commit -am 'Print lists as JSON'", 0, "[main 4e1d07a] Print lists as JSON");
    agent.reply("Committed.");
    check(&name(&agent), &["print-lists-as-json"]);
    agent.prompt("now load a config file");
    agent.write("config.py", "");
    agent.reply("Loaded.");
    check(&name(&agent), &["now-load-a-config-file"]);
    assert_eq!(sandbox.files_holding("<!-- ctx:begin -->").len(), 1);
}

#[test]
fn the_next_day_takes_up_the_task_and_not_a_later_question() {
    for request in
        ["continue with the config stuff", "продолжай", "can you do the leftover stuff from yesterday"]
    {
        let sandbox = Sandbox::new();
        leave(&sandbox, "add config file loading", "config.py");
        Agent::start(&sandbox).0.turn("which python version is this", "3.12.");
        let (mut agent, _) = Agent::start(&sandbox);
        check(&agent.prompt(request).model, &["User: add config file loading", "!do not apply"]);
        check(
            &sandbox.read(agent.shell.json(&["handoff", "create"])["path"].as_str().unwrap()),
            &["config.py"],
        );
    }
}

#[test]
fn another_ticket_parts_and_the_same_one_joins() {
    let sandbox = Sandbox::new();
    leave(&sandbox, "Fix issue #123 in the tracker", "a.py");
    leave(&sandbox, "Fix issue #456 in the tracker", "b.py");
    leave(&sandbox, "one more case for #123: empty names", "c.py");
    assert_eq!(
        titles(&sandbox, &["ledger", "list"]),
        ["Fix issue #123 in the tracker", "Fix issue #456 in the tracker"]
    );
}

#[test]
fn editing_what_a_thread_left_uncommitted_joins_it_whatever_the_words() {
    let sandbox = Sandbox::new();
    leave(&sandbox, "add config file loading. never touch core.py", "config.py");
    leave(&sandbox, "draw a mascot for the landing page", "mascot.svg");
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("unknown keys should warn rather than crash the program");
    check(&agent.write("config.py", "warn").model, &["never touch core.py", "unknown keys", "!mascot"]);
    assert_eq!(titles(&sandbox, &["ledger", "list"]).len(), 2);
}

#[test]
fn a_commit_by_hand_ends_a_thread_and_later_edits_do_not_revive_it() {
    let sandbox = Sandbox::new();
    leave(&sandbox.at("2020-03-01T10:00:00Z"), "add config file loading", "config.py");
    assert_eq!(titles(&sandbox, &["threads"]).len(), 1);
    sandbox.commit("Load a config file");
    assert!(titles(&sandbox, &["threads"]).is_empty());
    sandbox.write("config.py", "the user's own");
    assert!(titles(&sandbox, &["threads"]).is_empty());
}
