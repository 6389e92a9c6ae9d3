//! Runs programs, measures them and prints the comparison.

use std::ffi::{OsString, c_int, c_long};
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// A job is repeated until it has had this much time, or has run this often.
const TIME_PER_JOB: Duration = Duration::from_secs(2);
const MOST_RUNS: usize = 21;

/// The flowproof that Cargo built for this benchmark.
pub fn flowproof() -> Command {
    Command::new(env!("CARGO_BIN_EXE_flowproof"))
}

/// The program `name` on PATH. If it is missing, prints that it is skipped.
pub fn find_peer(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    if found.is_none() {
        println!("{name} is not on PATH, so it is skipped.");
    }
    found
}

/// The files in `folder` with this extension, sorted.
pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files: Vec<_> = entries.map(|entry| entry.expect("the folder can be read").path()).collect();
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    files.sort();
    files
}

/// What a job took, with the processes that it started.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub wall: Duration,
    pub cpu: Duration,
    /// The peak resident memory of its largest process, in bytes.
    pub memory: u64,
}

/// How one call ended.
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The run of a job with the median wall time.
pub struct Measurement {
    pub usage: Usage,
    /// One for each call of the job, to verify that it did the work.
    pub outputs: Vec<Output>,
}

/// Measures a job that consists of `calls`, one after the other. A short job is repeated.
pub fn measure(calls: impl IntoIterator<Item = Command>) -> Measurement {
    let calls: Vec<_> = calls.into_iter().collect();
    let started = Instant::now();
    let mut runs = Vec::new();
    while runs.is_empty() || (runs.len() < MOST_RUNS && started.elapsed() < TIME_PER_JOB) {
        let mut usage = Usage::default();
        let outputs = calls.iter().map(|call| run(call, &mut usage)).collect();
        runs.push(Measurement { usage, outputs });
    }
    runs.sort_by_key(|run| run.usage.wall);
    runs.swap_remove(runs.len() / 2)
}

/// Runs `call` under a fresh copy of this program, because a child's peak memory starts at its parent's.
fn run(call: &Command, total: &mut Usage) -> Output {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    // Files, so that the program never waits for a reader.
    let [stdout, stderr, report] = ["stdout", "stderr", "report"].map(|name| folder.path().join(name));
    let create = |path| File::create(path).expect("a temporary file can be made");
    let read = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();

    let mut watch = Command::new(std::env::current_exe().expect("this program has a path"));
    watch.arg(STOPWATCH).arg(&report).arg(call.get_program()).args(call.get_args());
    watch.envs(call.get_envs().filter_map(|(name, value)| Some((name, value?))));
    watch.current_dir(call.get_current_dir().unwrap_or(Path::new(".")));
    let status = watch.stdin(Stdio::null()).stdout(create(&stdout)).stderr(create(&stderr)).status();
    assert!(status.is_ok_and(|status| status.success()), "{call:?}: {}", read(&stderr));

    let (code, wall, cpu, memory): Report =
        serde_json::from_str(&read(&report)).expect("it was just written");
    total.wall += wall;
    total.cpu += cpu;
    total.memory = total.memory.max(memory);
    Output { code, stdout: read(&stdout), stderr: read(&stderr) }
}

/// The first argument with which this program measures one call of another.
pub const STOPWATCH: &str = "--stopwatch";

/// The exit code, the wall time, the CPU time and the peak memory.
type Report = (Option<i32>, Duration, Duration, u64);

/// Takes a file for the report, a program and that program's arguments.
pub fn stopwatch(arguments: &[OsString]) {
    let started = Instant::now();
    let child = Command::new(&arguments[1]).args(&arguments[2..]).spawn().map(|child| child.id());
    let (status, cpu, memory) = wait(child.expect("the program can be started"));
    let report: Report = (status.code(), started.elapsed(), cpu, memory);
    std::fs::write(&arguments[0], serde_json::json!(report).to_string()).expect("the report can be written");
}

/// Waits for a child. The standard library does not tell its CPU time and peak memory.
#[allow(unsafe_code)]
fn wait(child: u32) -> (ExitStatus, Duration, u64) {
    unsafe extern "C" {
        fn wait4(pid: c_int, status: &mut c_int, options: c_int, usage: &mut [c_long; 18]) -> c_int;
    }
    let (mut status, mut fields) = (0, [0; 18]);
    // SAFETY: `struct rusage` is two pairs of seconds and microseconds and fourteen more longs.
    let waited = unsafe { wait4(child as c_int, &mut status, 0, &mut fields) };
    assert!(waited > 0, "waiting for a child: {}", std::io::Error::last_os_error());
    let time = |at: usize| Duration::new(fields[at] as u64, fields[at + 1] as u32 * 1000);
    let memory = fields[4] as u64 * if cfg!(target_os = "macos") { 1 } else { 1024 };
    (ExitStatus::from_raw(status), time(0) + time(2), memory)
}

/// Prints the heading of a table whose rows come from [`print_row`].
pub fn print_heading(title: &str) {
    println!("\n{title}\n{:<52}{:>11}{:>11}{:>12}{:>10}", "", "wall", "CPU", "memory", "speed-up");
}

/// Prints what a job took, and how many times as fast it was as `peer`.
pub fn print_row(job: &str, usage: Usage, peer: Option<Usage>) {
    let time = |time: Duration| match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds => format!("{:.1} ms", seconds * 1e3),
    };
    let memory = format!("{:.1} MiB", usage.memory as f64 / f64::from(1 << 20));
    let ratio =
        peer.map(|peer| format!("{:.1}x", peer.wall.div_duration_f64(usage.wall))).unwrap_or_default();
    println!("{job:<52}{:>11}{:>11}{memory:>12}{ratio:>10}", time(usage.wall), time(usage.cpu));
}
