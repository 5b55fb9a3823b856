//! The model's download.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::agent::check;
use crate::sandbox::Sandbox;

#[test]
fn it_asks_the_users_mirror_and_keeps_its_password_quiet() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mirror = format!("http://dev:Maple7Falcon@{}/hub", listener.local_addr().unwrap());
    let (asked, requests) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            asked.send(lines.take_while(|line| !line.is_empty()).collect::<String>()).unwrap();
            write!(stream, "HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n").unwrap();
        }
    });
    let ran = Sandbox::new().with("CTX_OFFLINE", 0).with("HF_ENDPOINT", mirror).try_ctx(&["index"]);
    check(&(ran.stdout + &ran.stderr), &["404", "HF_ENDPOINT", "!Maple7Falcon"]);
    check(&requests.try_recv().unwrap(), &["GET /hub/Xenova/all-MiniLM-L6-v2/resolve/751bff37"]);
}
