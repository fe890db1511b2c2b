//! Holds the declarations in `src/` against `mini.h`.
//!
//! From the Rust declarations it writes one program in C and one in Rust. Both print every size,
//! alignment, offset and constant, and must agree. The C compiler also checks the type of every
//! member and function. Last, the header may have no name that the Rust side lacks.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const HEADER: &str = include_str!("../../../../include/mini.h");

/// The crate as one file, with the text of each module in place of the lines that name it.
fn declarations() -> String {
    let read = |module: &str| {
        let path = format!("{}/src/{module}.rs", env!("CARGO_MANIFEST_DIR"));
        fs::read_to_string(path).expect("the crate's source")
    };
    let root = read("lib");
    let (opening, _) = root.split_once("\nmod ").expect("modules");
    let modules = between(&root, "\npub use ", "::*;").map(read);
    let bodies = modules.map(|text| text.split_once("use super::*;").expect("a body").1.to_owned());
    opening.replace("#![no_std]", "") + &bodies.collect::<String>()
}

/// What follows each `start`, up to `end`.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split_once(end).expect("an end").0)
}

/// The `name: type` pairs of a struct or a list of parameters.
fn pairs(list: &str) -> Vec<(&str, &str)> {
    let (mut depth, mut previous) = (0, ' ');
    let is_separator = |character| {
        let closes = character == ')' || (character == '>' && previous != '-');
        depth += i32::from(character == '(' || character == '<') - i32::from(closes);
        previous = character;
        character == ',' && depth == 0
    };
    list.split(is_separator)
        .filter_map(|pair| pair.split_once(':'))
        .map(|(name, kind)| (name.trim().trim_start_matches("pub "), kind.trim()))
        .collect()
}

/// The C type of a pointer to the function `(parameters) -> result`.
fn c_function(signature: &str) -> String {
    let (parameters, result) = signature[1..].rsplit_once(')').expect("parameters");
    let result = result.trim().strip_prefix("->").map_or("void".to_owned(), c_type);
    let types: Vec<_> = pairs(parameters).into_iter().map(|(_, kind)| c_type(kind)).collect();
    let types = if types.is_empty() { "void".to_owned() } else { types.join(", ") };
    format!("__typeof__({result} (*)({types}))")
}

fn c_type(rust: &str) -> String {
    let rust = rust.trim().trim_end_matches(',');
    if let Some(target) = rust.strip_prefix("*const ") {
        format!("{} const *", c_type(target))
    } else if let Some(target) = rust.strip_prefix("*mut ") {
        format!("{} *", c_type(target))
    } else if let Some(inner) = rust.strip_prefix("Option<") {
        let function = inner.strip_suffix('>').expect("a closing bracket").trim();
        c_function(function.strip_prefix("unsafe extern \"C\" fn").expect("a C function"))
    } else if let Some((item, length)) = rust.trim_start_matches('[').split_once(';') {
        format!("__typeof__({}[{length})", c_type(item))
    } else {
        c_named_type(rust)
    }
}

fn c_named_type(rust: &str) -> String {
    match rust {
        "usize" => "size_t".to_owned(),
        "f64" => "double".to_owned(),
        "u8" | "u32" | "u64" => format!("uint{}_t", &rust[1..]),
        "i32" | "i64" => format!("int{}_t", &rust[1..]),
        _ if rust.starts_with("Arrow") => format!("struct {rust}"),
        _ => rust.trim_start_matches("c_").to_owned(),
    }
}

/// The bodies of the two programs.
#[derive(Default)]
struct Probes {
    c: String,
    rust: String,
    names: BTreeSet<String>,
}

impl Probes {
    fn same_number(&mut self, c: &str, rust: &str) {
        self.c += &format!("printf(\"{c} = %lld\\n\", (long long){c});\n");
        self.rust += &format!("println!(\"{c} = {{}}\", {rust} as i64);\n");
    }

    fn has_type(&mut self, c: &str, kind: &str) {
        let test = format!("__builtin_types_compatible_p(__typeof__({c}), {kind})");
        self.c += &format!("_Static_assert({test}, \"the type of {c} differs\");\n");
    }

    fn add_struct(&mut self, name: &str, body: &str) -> Result<(), String> {
        let c = c_type(name);
        self.same_number(&format!("sizeof({c})"), &format!("size_of::<{name}>()"));
        self.same_number(&format!("_Alignof({c})"), &format!("align_of::<{name}>()"));
        let members = pairs(body);
        for (member, kind) in &members {
            let c_member = member.trim_start_matches("r#");
            let offset = format!("core::mem::offset_of!({name}, {member})");
            self.same_number(&format!("offsetof({c}, {c_member})"), &offset);
            self.has_type(&format!("(({c} *)0)->{c_member}"), &c_type(kind));
        }
        // A member that fits in padding would move no offset.
        let (header, start) = (header_code(), format!("struct {name} {{"));
        let in_header = between(&header, &start, "}").next().map(|body| body.matches(';').count());
        if in_header != Some(members.len()) {
            return Err(format!("the members of {name} differ"));
        }
        self.names.insert(name.to_owned());
        Ok(())
    }

    fn of(declarations: &str) -> Result<Self, String> {
        let mut probes = Self::default();
        for item in between(declarations, "\npub struct ", "}") {
            let (name, body) = item.split_once(" {").expect("a body");
            probes.add_struct(name, body)?;
        }
        for name in between(declarations, "pub const ", ":") {
            probes.same_number(name, name);
            probes.names.insert(name.to_owned());
        }
        for item in between(declarations, "pub fn ", ";") {
            let (name, signature) = item.split_at(item.find('(').expect("parameters"));
            probes.has_type(&format!("&{name}"), &c_function(signature));
            probes.names.insert(name.to_owned());
        }
        for item in between(declarations, "pub type ", ";") {
            let (name, kind) = item.split_once(" = ").expect("a definition");
            probes.has_type(name, &c_type(kind));
            probes.names.insert(name.to_owned());
        }
        probes.names.extend(between(declarations, "\nopaque!(", ")").map(str::to_owned));
        Ok(probes)
    }
}

fn header_code() -> String {
    HEADER.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, code)| code)).collect()
}

fn header_names() -> BTreeSet<String> {
    let prefixes = ["mini_", "MINI_", "Arrow", "ARROW_FLAG_"];
    let only_for_c = ["MINI_H", "MINI_API", "MINI_INIT", "mini_init_"];
    header_code()
        .split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| prefixes.iter().any(|prefix| word.starts_with(prefix)))
        .filter(|word| !only_for_c.contains(word))
        .map(str::to_owned)
        .collect()
}

fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn compile_and_run(mut compiler: Command, file: &Path, source: &str) -> Result<String, String> {
    fs::write(file, source).expect("a writable target folder");
    let program = file.with_extension("program");
    output_of(compiler.arg(file).arg("-o").arg(&program))?;
    output_of(&mut Command::new(program))
}

fn compare(declarations: &str, scratch: &str) -> Result<(), String> {
    let probes = Probes::of(declarations)?;
    if let Some(name) = header_names().symmetric_difference(&probes.names).next() {
        return Err(format!("only one side declares {name}"));
    }
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(scratch);
    let tool = |variable, usual: &str| Command::new(env::var(variable).unwrap_or(usual.into()));

    let c = format!("{HEADER}\n#include <stdio.h>\nint main(void) {{\n{}}}\n", probes.c);
    let from_c = compile_and_run(tool("CC", "cc"), &file.with_extension("c"), &c)?;

    let rust = format!("{declarations}\nfn main() {{\n{}}}\n", probes.rust);
    let mut rustc = tool("RUSTC", "rustc");
    rustc.arg("--edition=2024");
    let from_rust = compile_and_run(rustc, &file.with_extension("rs"), &rust)?;

    assert_eq!(from_c.lines().count(), from_rust.lines().count());
    match from_c.lines().zip(from_rust.lines()).find(|(c, rust)| c != rust) {
        Some((c, rust)) => Err(format!("C has {c}, but Rust has {rust}")),
        None => Ok(()),
    }
}

#[test]
fn declarations_match_the_header() {
    compare(&declarations(), "as_declared").unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn each_kind_of_mistake_is_noticed() {
    let mistakes = [
        ("pub fn mini_cpu_count() -> u32;", "", "declares mini_cpu_count"),
        ("fn mini_cpu_count() -> u32", "fn mini_cpu_count() -> i32", "&mini_cpu_count differs"),
        (
            "file: *const mini_file) -> u64",
            "file: *mut mini_file) -> u64",
            "&mini_file_rows differs",
        ),
        ("pub peak: u64", "pub peak: i64", "peak differs"),
        ("pub has_checksums: u32,", "", "members of mini_file_info"),
        ("MINI_IN: i32 = 7", "MINI_IN: i32 = 8", "C has MINI_IN = 7"),
        ("start: u64,\n    pub stop", "stop: u64,\n    pub start", "offsetof(mini_range, stop)"),
    ];
    for (right, wrong, complaint) in mistakes {
        let found =
            compare(&declarations().replace(right, wrong), "mistaken").expect_err(complaint);
        assert!(found.contains(complaint), "{found}");
    }
}

#[test]
fn the_linked_library_has_the_version_of_the_crate() {
    // SAFETY: the version is a static string.
    let version = unsafe { CStr::from_ptr(libmini_sys::mini_version()) };
    assert_eq!(version.to_str(), Ok(env!("CARGO_PKG_VERSION")));
}
