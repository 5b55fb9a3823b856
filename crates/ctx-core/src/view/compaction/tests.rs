use serde_json::json;

use super::*;
use crate::capture::host::window::{ToolCall, ToolResult};

fn said(role: Sender, text: impl Into<String>) -> WindowMessage {
    WindowMessage { role, text: text.into(), ..Default::default() }
}

fn step(id: &str, command: &str, output: &str, failed: bool) -> [WindowMessage; 2] {
    let input = json!({ "command": command }).as_object().cloned().unwrap();
    let call = ToolCall { id: id.to_owned(), tool: "Bash".to_owned(), input, ..Default::default() };
    let result = ToolResult { id: id.to_owned(), text: output.to_owned(), failed };
    [
        WindowMessage { calls: vec![call], ..said(Sender::Assistant, "") },
        WindowMessage { results: vec![result], ..Default::default() },
    ]
}

fn compacted(messages: &[WindowMessage], room: usize) -> Vec<WindowMessage> {
    let message = |placed| match placed {
        Placed::Kept { keep } => WindowMessage::clone(&messages[keep]),
        Placed::Written(message) => message,
    };
    compact("3fa9c1", messages, room).messages.into_iter().map(message).collect()
}

#[test]
fn a_line_tells_how_its_call_ended_and_the_latest_stay_whole() {
    let noise = "compiling something\n".repeat(1_000);
    let mut messages = vec![said(Sender::User, "Go")];
    messages.extend(step("a", "make", &format!("{noise}error: no rule\nmake stopped"), true));
    messages.extend(step(
        "b",
        "cargo test",
        &format!("{noise}test result: ok. 7 passed; 0 failed\nbye"),
        false,
    ));
    messages.extend(step("c", "cat log", &noise, false));
    messages.extend(step("d", "cat small", &noise[..400], false));
    messages.push(said(Sender::Assistant, "Done"));
    let results: Vec<_> = compacted(&messages, 100_000).into_iter().flat_map(|one| one.results).collect();
    let line =
        |lines, id, ending| format!("[{lines} lines left out: ctx show {}]{ending}", output_id("3fa9c1", id));
    assert_eq!(results[0].text, line(1_002, "a", " error: no rule"));
    assert_eq!(results[1].text, line(1_002, "b", " test result: ok. 7 passed; 0 failed"));
    assert_eq!(results[2].text, line(1_000, "c", ""));
    assert_eq!(results[3].text, noise[..400]);
    assert!(results[0].failed);
}

#[test]
fn calls_fade_first_then_the_agents_words_and_the_users_last() {
    let filler = "The weather over the hills was mild that week. ".repeat(30);
    let mut messages = Vec::new();
    for turn in 0..40 {
        messages.push(said(Sender::User, format!("Task {turn}. {filler}Never touch table {turn}. {filler}")));
        messages.extend(step(&turn.to_string(), "make", &filler.repeat(9), false));
        messages.push(said(Sender::Assistant, format!("Reply {turn}. {filler}")));
    }
    let whole = |window: &[WindowMessage], role| {
        window.iter().filter(|one| one.role == role && !one.text.is_empty() && messages.contains(one)).count()
    };
    let mut stages = Vec::new();
    for room in (30_000..150_000).step_by(6_000).rev() {
        let window = compacted(&messages, room);
        let calls = window.iter().flat_map(|one| &one.calls).count();
        stages.push([calls < 40, whole(&window, Sender::Assistant) < 40, whole(&window, Sender::User) < 40]);
        assert!(window.iter().map(part::tokens).sum::<usize>() <= room * FADE_PERCENT / 100);
        assert_eq!(window.last(), messages.last());
        assert_eq!(window.iter().filter(|one| one.text.contains("Never touch table")).count(), 40);
    }
    stages.dedup();
    assert_eq!(stages, [[false; 3], [true, false, false], [true, true, false], [true; 3]]);
}

#[test]
fn every_call_keeps_its_result_and_every_word_stays_through_many_compactions() {
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..20 {
        let (mut window, mut words) = (vec![said(Sender::User, "Start")], Vec::new());
        for round in 0..5 {
            for index in 0..random.usize(1..12) {
                let id = format!("<{round} {index}>");
                let output = "é\n".repeat(random.usize(..2_000));
                let [mut call, mut result] =
                    step(&id, &"x".repeat(random.usize(..400)), &output, random.bool());
                call.calls[0].purpose = *random.choice(CallPurpose::ALL).unwrap();
                let [other, other_result] = step(&format!("{id}+"), "ls", &output, false);
                match random.usize(..5) {
                    0 => window.push(said(Sender::User, &id)),
                    1 => window.extend([said(Sender::Assistant, ""), said(Sender::Assistant, &id)]),
                    2 => window.extend([said(Sender::Assistant, &id), call, other, other_result, result]),
                    3 => window.extend([call, WindowMessage { text: id.clone(), ..result }]),
                    _ => {
                        result.unseen.prompts.push(id.clone());
                        window.extend([said(Sender::Assistant, ""), call, result]);
                    }
                }
                words.push(id);
            }
            window = compacted(&window, 400_000);
            let mut awaited = Vec::new();
            for (index, message) in window.iter().enumerate() {
                let follows_call = message.role == Sender::Assistant && window[index - 1].results.is_empty();
                assert!(awaited.is_empty() || follows_call || !message.results.is_empty());
                for result in &message.results {
                    awaited.remove(awaited.iter().position(|id| *id == &result.id).unwrap());
                    assert!(result.text.matches("left out").count() <= 1);
                }
                awaited.extend(message.calls.iter().map(|call| &call.id));
            }
            assert!(awaited.is_empty());
            let all: String =
                window.iter().map(|one| one.text.clone() + &one.unseen.prompts.concat()).collect();
            let places: Vec<_> = words.iter().map(|id| all.find(id).unwrap()).collect();
            assert!(places.is_sorted() && all.matches('<').count() == words.len());
        }
    }
}
