//! Many processes at once, and processes that are killed.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::json;

use super::workload::{self, Done, SIDE_STEPS, STEPS, Step};
use super::{HUNG, assert_no_fault, files_under, hook, late_hooks, run_for, size};
use crate::agent::Agent;
use crate::sandbox::Sandbox;

fn finish(step: Step, agent: &Agent) -> Done {
    let done =
        step.take(agent, |args, input| run_for(&mut workload::command(&agent.shell, args), input, HUNG));
    assert_eq!(done.ran.code, 0, "{done:?}");
    done
}

/// Commands find their thread only once a hook has seen the conversation through.
fn wait_until_known(agent: &Agent) {
    let state = agent.shell.store.join(format!("conversations/{}/state.json", super::journal_id(agent)));
    while !std::fs::read_to_string(&state).is_ok_and(|state| state.contains("\"joined\":true")) {
        finish(Step::Compact, agent);
    }
}

#[test]
fn thirty_two_processes_share_a_store_from_its_creation() {
    let sandbox = Sandbox::new();
    let agents: Vec<_> = (0..16).map(|_| Agent::new(&sandbox)).collect();
    let work = |number: usize| {
        let (agent, is_main) = (&agents[number / 2], number.is_multiple_of(2));
        let mut random = fastrand::Rng::with_seed(number as u64);
        let mut done = vec![finish(if is_main { Step::Prompt } else { Step::Edit }, agent)];
        wait_until_known(agent);
        let steps = if is_main { &STEPS[..] } else { SIDE_STEPS };
        done.extend((0..size(3, 60)).map(|_| finish(*random.choice(steps).unwrap(), agent)));
        done
    };
    let done: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..32).map(|number| scope.spawn(move || work(number))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    eprintln!("{} steps, {} hooks stopped at their deadline", done.len(), late_hooks(&sandbox));
    assert_no_fault(&sandbox);
    workload::assert_acknowledged_are_stored(&sandbox, &done);
    workload::assert_whole(&sandbox, &done, agents.len());
}

#[test]
fn a_kill_at_any_moment_loses_nothing_acknowledged_and_leaves_no_litter() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(9);
    // How long each kind of step seems to take here, so that the kills fall all through it.
    let mut spans = HashMap::new();
    let mut try_to_kill = |step: Step, agent: &Agent, share: f64| {
        let span = spans.entry(step).or_insert(Duration::from_millis(20));
        let kill = |args: &[&str], input: &[u8]| {
            run_for(&mut workload::command(&agent.shell, args), input, span.mul_f64(share))
        };
        let done = step.take(agent, kill);
        assert!(done.ran.code <= 0, "{done:?}");
        *span = span.mul_f64(if done.ran.code == 0 { 0.75 } else { 1.15 });
        done
    };
    let (mut agents, mut done) = (Vec::new(), Vec::<Done>::new());
    while done.iter().filter(|done| done.ran.code != 0).count() < size(30, 1000) {
        let agent = Agent::new(&sandbox);
        done.push(try_to_kill(Step::Prompt, &agent, random.f64()));
        wait_until_known(&agent);
        done.extend((0..15).map(|_| try_to_kill(*random.choice(&STEPS).unwrap(), &agent, random.f64())));
        hook(&agent, "ctx-session-end", json!({}));
        agents.push(agent);
    }
    let partial = || {
        let paths = files_under(&sandbox.home).into_iter();
        paths.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with(".ctx-")).count()
    };
    eprintln!("{} steps, {} partial files", done.len(), partial());
    assert_no_fault(&sandbox);
    workload::assert_acknowledged_are_stored(&sandbox, &done);
    workload::assert_whole(&sandbox, &done, agents.len());

    sandbox.write(sandbox.store.join("user/memories/.ctx-partial-left"), "Pay the zebra keeper");
    let memory = sandbox.json(&["remember", "Pay the zebra keeper"]);
    sandbox.ctx(&["forget", memory["id"].as_str().unwrap()]);
    assert_eq!((partial(), sandbox.files_holding("zebra keeper")), (0, Vec::new()));
}
