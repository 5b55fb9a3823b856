//! A program on a pseudo-terminal, whose screen is kept in memory.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::ptr::null_mut;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
/// A frame may come in pieces.
const QUIET: Duration = Duration::from_millis(40);

pub struct Terminal {
    child: Child,
    master: File,
    /// Keeps the terminal and its settings alive after the program ends.
    slave: File,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    /// Everything that the program has written.
    pub raw: Vec<u8>,
}

impl Terminal {
    pub fn open(command: &mut Command, columns: u16, rows: u16) -> Self {
        let (mut master, mut slave) = (0, 0);
        // SAFETY: on success both descriptors are open, and nothing else owns them.
        let [master, slave] = unsafe {
            assert_eq!(libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), null_mut()), 0);
            // Unlike the originals, the copies are closed when a program starts.
            [master, slave].map(|descriptor| File::from_raw_fd(descriptor).try_clone().unwrap())
        };
        set_size(&master, columns, rows);
        let copy = || slave.try_clone().unwrap();
        command.env("TERM", "xterm-256color").stdin(copy()).stdout(copy()).stderr(copy());
        // SAFETY: both calls may be made between fork and exec.
        unsafe {
            command.pre_exec(|| match libc::setsid() < 0 || libc::ioctl(0, libc::TIOCSCTTY as _, 0) < 0 {
                true => Err(std::io::Error::last_os_error()),
                false => Ok(()),
            });
        }
        let (mut reader, (sender, output)) = (master.try_clone().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while reader
                .read(&mut buffer)
                .is_ok_and(|read| read > 0 && sender.send(buffer[..read].to_vec()).is_ok())
            {}
        });
        let parser = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        Self { child: command.spawn().unwrap(), master, slave, output, parser, raw: Vec::new() }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.parser.screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        set_size(&self.master, columns, rows);
        self
    }

    /// The screen, once nothing is loading and it shows each piece or, for one that starts with `!`, does not.
    #[track_caller]
    pub fn shows(&mut self, pieces: &[&str]) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            self.drain();
            let screen = self.text();
            let is_loading = screen.contains(|c| ('\u{2800}'..='\u{28ff}').contains(&c));
            let holds = |piece: &&str| {
                piece.strip_prefix('!').map_or(screen.contains(piece), |piece| !screen.contains(piece))
            };
            if !is_loading && pieces.iter().all(holds) {
                return screen;
            }
            assert!(Instant::now() < deadline, "gave up waiting for {pieces:?}:\n{screen}");
        }
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn signal(&mut self, signal: i32) -> &mut Self {
        // SAFETY: the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
        self
    }

    /// Waits for the program, which must leave the terminal as it found it.
    #[track_caller]
    pub fn ended(&mut self) -> ExitStatus {
        let deadline = Instant::now() + PATIENCE;
        while self.child.try_wait().unwrap().is_none() || self.screen().alternate_screen() {
            assert!(Instant::now() < deadline, "it is still on:\n{}", self.text());
            self.drain();
        }
        self.drain();
        assert!(!self.screen().hide_cursor() && !self.screen().bracketed_paste());
        // SAFETY: all zeros are valid settings. macOS takes the terminal away with its session, and then the call fails.
        unsafe {
            let mut settings = std::mem::zeroed();
            assert!(
                libc::tcgetattr(self.slave.as_raw_fd(), &mut settings) < 0
                    || settings.c_lflag & libc::ECHO != 0
            );
        }
        self.child.wait().unwrap()
    }

    fn drain(&mut self) {
        while let Ok(bytes) = self.output.recv_timeout(QUIET) {
            self.parser.process(&bytes);
            self.raw.extend(bytes);
        }
    }

    fn text(&self) -> String {
        let rows = self.screen().rows(0, self.screen().size().1.get());
        rows.map(|row| format!("{}\n", row.trim_end())).collect()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn set_size(master: &File, columns: u16, rows: u16) {
    let size = libc::winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request reads one `winsize`.
    assert_eq!(unsafe { libc::ioctl(master.as_raw_fd(), libc::TIOCSWINSZ, &size) }, 0);
}
