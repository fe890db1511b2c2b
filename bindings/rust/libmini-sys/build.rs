//! Builds libmini.a from the repository around this crate, or finds an installed one.

use std::env;
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    let root = PathBuf::from(cargo_setting("CARGO_MANIFEST_DIR")).join("../../..");
    if let Some(folder) = user_setting("MINI_LIB_DIR") {
        link_archive(Path::new(&folder));
    } else if user_setting("MINI_PKG_CONFIG").is_some() || !root.join("include/mini.h").exists() {
        link_with_pkg_config();
    } else {
        link_archive(&build(&root));
    }
    println!("cargo::rustc-link-lib=pthread");
    println!("cargo::rustc-link-lib=m");
}

fn cargo_setting(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("Cargo did not set {name}"))
}

fn user_setting(name: &str) -> Option<OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty() && value != "0")
}

/// Returns what the command printed, or stops the build with that and `advice`.
fn run(command: &mut Command, advice: &str) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}\n{advice}"));
    let printed = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{printed}{errors}\n{advice}");
    printed.trim().to_owned()
}

/// Returns the folder that holds the archive.
fn build(root: &Path) -> PathBuf {
    const ADVICE: &str = "On Debian and Ubuntu, building libmini takes the packages cmake, make, \
        gcc, libzstd-dev, liblz4-dev, libprotobuf-c-dev and protobuf-c-compiler. To use a built \
        one, set MINI_LIB_DIR to the folder of libmini.a.";
    // Cargo watches all that lies below a folder.
    for input in ["CMakeLists.txt", "cmake", "include", "proto", "src"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    // CMake cannot change the toolchain of a build folder, so each toolchain has its own.
    let toolchain = toolchain();
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&toolchain);
    let folder = PathBuf::from(cargo_setting("OUT_DIR")).join(format!("build-{hash:x}"));
    let mut configure = Command::new("cmake");
    configure.arg("-S").arg(root).arg("-B").arg(&folder);
    configure.args(toolchain.iter().map(|(name, value)| format!("-D{name}={}", value.display())));
    // Optimised in every profile: the library is what is being used, not what is being debugged.
    configure.args(["-DCMAKE_BUILD_TYPE=Release", "-DMINI_TOOLS=OFF", "-DMINI_INSTALL=OFF"]);
    run(&mut configure, ADVICE);

    let mut compile = Command::new("cmake");
    compile.arg("--build").arg(&folder).args(["--target", "mini_static", "--parallel"]);
    run(compile.arg(cargo_setting("NUM_JOBS")), ADVICE);
    folder
}

/// The CMake variables that choose the tools for Cargo's target. The `cc` crate knows `CC`, `AR`,
/// `RANLIB` and `CFLAGS` with their forms for one target, and the usual names of cross compilers.
fn toolchain() -> Vec<(&'static str, OsString)> {
    if let Some(file) = user_setting("CMAKE_TOOLCHAIN_FILE") {
        return vec![("CMAKE_TOOLCHAIN_FILE", file)];
    }
    let mut tools = cc::Build::new();
    let compiler = tools.opt_level(3).debug(false).warnings(false).get_compiler();
    let mut variables = vec![
        ("CMAKE_C_COMPILER", compiler.path().into()),
        ("CMAKE_C_FLAGS", compiler.cflags_env()),
        ("CMAKE_AR:STRING", tools.get_archiver().get_program().into()),
        ("CMAKE_RANLIB:STRING", tools.get_ranlib().get_program().into()),
    ];
    if cargo_setting("TARGET") != cargo_setting("HOST") {
        variables.push(("CMAKE_SYSTEM_NAME", system_name().into()));
        variables.push(("CMAKE_SYSTEM_PROCESSOR", cargo_setting("CARGO_CFG_TARGET_ARCH")));
    }
    if let Some(prefixes) = user_setting("CMAKE_PREFIX_PATH") {
        let list: Vec<_> = env::split_paths(&prefixes).map(OsString::from).collect();
        variables.push(("CMAKE_PREFIX_PATH", list.join(";".as_ref())));
    }
    variables
}

/// CMake's name for the target's operating system.
fn system_name() -> &'static str {
    match &*cargo_setting("CARGO_CFG_TARGET_OS").to_string_lossy() {
        "linux" => "Linux",
        "macos" => "Darwin",
        "freebsd" => "FreeBSD",
        other => panic!("to build libmini for {other}, set CMAKE_TOOLCHAIN_FILE or MINI_LIB_DIR"),
    }
}

fn link_static_mini(folder: &Path) {
    let archive = folder.join("libmini.a");
    assert!(archive.exists(), "there is no {}", archive.display());
    // An archive of our own making is newer than this run's start, so it would always seem changed.
    if !folder.starts_with(cargo_setting("OUT_DIR")) {
        println!("cargo::rerun-if-changed={}", archive.display());
    }
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=static=mini");
}

fn link_archive(folder: &Path) {
    link_static_mini(folder);
    if cargo_setting("CARGO_CFG_TARGET_VENDOR") == "apple" {
        // Only there does the archive not hold its dependencies.
        link_flags(&pkg_config(&["--libs", "libzstd", "liblz4", "libprotobuf-c"]));
    }
}

fn pkg_config(arguments: &[&str]) -> String {
    const ADVICE: &str = "Add the folder of the package's .pc file to PKG_CONFIG_PATH.";
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
    let program = user_setting("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into());
    run(Command::new(program).args(arguments), ADVICE)
}

fn link_with_pkg_config() {
    let package = format!("mini >= {}", env!("CARGO_PKG_VERSION"));
    let folder = pkg_config(&["--print-errors", "--variable=libdir", &package]);
    link_static_mini(Path::new(&folder));
    link_flags(&pkg_config(&["--static", "--libs", &package]));
}

fn link_flags(flags: &str) {
    for flag in flags.split_whitespace().filter(|flag| *flag != "-lmini") {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo::rustc-link-search=native={folder}");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo::rustc-link-lib={library}");
        }
    }
}
