//! The programs of `examples/`, and the recipes of docs/embedding.md, in the real Neovim, LÖVE and Redis. Also
//! how the errors that a host raises are shown.
#![cfg(unix)]

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use crate::support::{BINARY, Project, Ran, assert_holds, is_installed, read, repository};

/// A copy of the corpus, if `host` is installed.
fn corpus_for(host: &str) -> Option<Project> {
    is_installed(host).then(Project::corpus)?
}

/// Builds a host's examples in a copy inside `corpus`, and gives the folder of the result.
fn build_examples(corpus: &Project, host: &str) -> PathBuf {
    let examples = corpus.with_host_examples().root;
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    Ran::of(Command::new(examples.join("build.sh")).arg(host).env("PATH", path)).succeeds();
    examples.join("dist").join(host)
}

/// A command with two minutes, which keeps what it saves in `folder`.
fn host(program: &str, folder: &Path) -> Command {
    let mut command = Command::new("timeout");
    command.args(["120", program]).current_dir(folder);
    for variable in ["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"] {
        command.env(variable, folder);
    }
    command
}

fn neovim(folder: &Path, script: &str) -> Ran {
    Ran::of(host("nvim", folder).args(["--headless", "--clean", "-n", "-S", script, "-c", "qall!"]))
}

#[test]
fn neovim_runs_the_plugin() {
    let Some(corpus) = corpus_for("nvim") else { return };
    let ran = neovim(&build_examples(&corpus, "neovim"), "../../neovim/drive.lua");
    assert_eq!(ran.stdout, read(repository("examples/neovim/expected.txt")), "{}", ran.stderr);
}

#[test]
fn neovim_drives_the_timers_of_a_module() {
    let Some(corpus) = corpus_for("nvim") else { return };
    let build = corpus.build("Eco.Timers", &["--target", "luajit"]);
    let script = "local lines = {}
        moonegg_host = { log = function(line) lines[#lines + 1] = line end }
        dofile('main.lua').main()
        assert(#lines == 1, 'main has waited')
        vim.wait(60000, function() return lines[#lines]:find('stopped') ~= nil end, 10)
        io.stdout:write(table.concat(lines, '\\n'), '\\n')";
    let folder = build.file().with_file_name("");
    fs::write(folder.join("wait.lua"), script).unwrap();
    let (ran, expected) = (neovim(&folder, "wait.lua"), corpus.expected("Eco.Timers"));
    // Neovim orders timers by the real clock, so a busy machine may swap two.
    let [mut got, mut due] = [&ran.stdout, &expected].map(|text| text.lines().collect::<Vec<_>>());
    got.sort_unstable();
    due.sort_unstable();
    assert_eq!(got, due, "{}", ran.stderr);
}

#[test]
fn neovim_gets_the_log_as_messages_while_it_has_a_screen() {
    let Some(corpus) = corpus_for("nvim") else { return };
    let build = corpus.build("Effect.Console", &["--target", "luajit"]);
    let folder = build.file().with_file_name("");
    let inner = "local console = dofile('main.lua')
        console.log('out')() console.error('err')()
        vim.fn.writefile(vim.split(vim.fn.execute('messages'), '\\n'), 'messages.txt')
        vim.cmd('qall!')";
    let outer = "local command = { 'nvim', '--clean', '-n', '--cmd', 'set cmdheight=5', '-S', 'inner.lua' }
        vim.fn.jobwait({ vim.fn.jobstart(command, { pty = true, width = 80, height = 24 }) })";
    fs::write(folder.join("inner.lua"), inner).unwrap();
    fs::write(folder.join("outer.lua"), outer).unwrap();
    neovim(&folder, "outer.lua").succeeds();
    assert_holds(&read(folder.join("messages.txt")), &["out\nerr\n"]);
}

fn love(game: &Path) -> String {
    Ran::of(host("love", game).arg(game).env("SDL_VIDEODRIVER", "offscreen")).succeeds()
}

#[test]
fn love_runs_the_game_and_steps_its_timers() {
    let Some(corpus) = corpus_for("love") else { return };
    let game = build_examples(&corpus, "love");
    assert_eq!(love(&game), "bye at frame 30, energy 9534843.8\n");

    let idle = "require('waiting')
        function love.update() if not moonegg_host.step(0) then love.event.quit() end end";
    fs::write(game.join("game.lua"), idle).unwrap();
    for program in ["Eco.Timers", "Eco.AffParallel"] {
        let build = corpus.build(&corpus.entry(program), &["--target", "luajit"]);
        fs::copy(build.file(), game.join("waiting.lua")).unwrap();
        assert_eq!(love(&game), corpus.expected(program));
    }
}

/// A server that listens only on a socket in its folder.
struct Redis {
    server: Child,
    folder: PathBuf,
}

impl Redis {
    fn start(folder: PathBuf) -> Redis {
        let mut command = Command::new("redis-server");
        command.args(["--port", "0", "--unixsocket", "redis.sock", "--save", "", "--logfile", "redis.log"]);
        let server = command.current_dir(&folder).stdin(Stdio::null()).spawn().unwrap();
        let redis = Redis { server, folder };
        for _ in 0..3000 {
            if UnixStream::connect(redis.folder.join("redis.sock")).is_ok() {
                return redis;
            }
            thread::sleep(Duration::from_millis(20));
        }
        panic!("Redis does not start:\n{}", redis.log());
    }

    /// The reply, with a space between the elements of an array.
    fn ask(&self, words: &[&str]) -> String {
        let mut command = host("redis-cli", &self.folder);
        let reply = Ran::of(command.args(["-s", "redis.sock", "--raw", "-d", " "]).args(words)).succeeds();
        reply.trim_end().into()
    }

    fn load_library(&self) {
        let mut command = host("redis-cli", &self.folder);
        command.args(["-s", "redis.sock", "-x", "FUNCTION", "LOAD"]);
        command.stdin(fs::File::open(self.folder.join("library.lua")).unwrap());
        assert_eq!(Ran::of(&mut command).succeeds(), "example\n");
    }

    fn log(&self) -> String {
        read(self.folder.join("redis.log"))
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

/// What each function of `Probe` replies to the arguments `pear héllo 10`.
const PROBES: [(&str, &str); 17] = [
    ("n", "3"),
    ("s", "pear héllo 10"),
    ("logs", "0"),
    ("maybeLogs", "3"),
    ("bits", "98627"),
    ("regex", "p_r héll_ 10"),
    ("upper", "PEAR HÉLLO 10"),
    ("catches", "pear héllo 10"),
    ("catchesRedis", "ERR Unknown Redis command called from script"),
    ("sorts", "10 héllo pear"),
    ("maps", r#"(fromFoldable [(Tuple "10" 2),(Tuple "héllo" 5),(Tuple "pear" 4)])"#),
    ("object", "10 pear héllo"),
    ("numbers", "1.39038917031590931.73129"),
    ("nothing", ""),
    ("json", r#"{"empty":{},"name":"pear héllo 10"}"#),
    ("falsy", "Nothing"),
    ("unitReply", "0"),
];

#[test]
fn redis_runs_the_examples_as_scripts_and_as_functions() {
    let Some(corpus) = corpus_for("redis-server") else { return };
    let redis = Redis::start(build_examples(&corpus, "redis"));
    redis.load_library();
    let call = |is_script: bool, name: &str, key: &str, arguments: &[&str]| {
        let script = format!("{name}.lua");
        let start = if is_script { ["--eval", &script, key, ","] } else { ["FCALL", name, "1", key] };
        redis.ask(&[&start, arguments].concat())
    };

    let source = read(repository("examples/src/redis/Probe.purs"));
    let declared = source.lines().filter_map(|line| Some(line.split_once(" :: Effect")?.0));
    assert!(declared.eq(PROBES.map(|(name, _)| name)));

    for is_script in [true, false] {
        redis.ask(&["FLUSHALL"]);
        let replies = ["0", "0", "2", "9"].map(|now| call(is_script, "limit", "user", &[now]));
        assert_eq!(replies, ["true 1.0", "true 0.0", "false 0.5", "true 1.0"]);
        assert_holds(&call(is_script, "limit", "user", &["soon"]), &["Error: usage: KEY , NOW"]);

        for (name, expected) in PROBES {
            let reply = call(is_script, "probe", name, &["pear", "héllo", "10"]);
            if name == "json" {
                // cjson writes the keys in any order.
                let parse = |text| serde_json::from_str::<serde_json::Value>(text).unwrap();
                assert_eq!(parse(&reply), parse(expected));
            } else {
                assert_eq!(reply, expected, "{name}");
            }
        }
        assert_eq!(call(is_script, "probe", "maybeLogs", &["x"; 101]), "101");
    }
    assert_eq!([" hello\n", " never\n"].map(|line| redis.log().matches(line).count()), [2, 2]);
}

#[test]
fn an_uncaught_table_is_shown_with_its_fields() {
    let project = Project::examples();
    let raise = "local failure = { 'first', code = 404, ['see also'] = { reason = 'missing' } }
        failure.cause = failure
        io, os = nil, nil
        error(failure)";
    project.write("src/Base/IO.lua", format!("{raise}\n{}", read(project.path("src/Base/IO.lua"))));
    let vms = ["lua5.1", "luajit", "lua5.4"].into_iter().filter(|vm| is_installed(vm));
    for vm in vms.chain(["embedded"]) {
        project.moonegg(&["--lua", vm, "--run", "Example.Hello.main"]).fails_with(&[
            r#"{ "first", ["see also"] = { reason = "missing" }, cause = {...}, code = 404 }"#,
            "stack traceback",
        ]);
    }
}

#[test]
fn a_caught_table_without_a_message_has_its_fields_for_one() {
    let Some(corpus) = Project::corpus() else { return };
    let script = "print(m.message({ code = 404 }), m.message({ message = 'gone', code = 410 }))
        print(m.message(setmetatable({ code = 500 }, { __tostring = function() return 'broken' end })))";
    assert_eq!(corpus.build("Effect.Exception", &[]).use_from_lua(script), "{ code = 404 }\tgone\nbroken\n");
}
