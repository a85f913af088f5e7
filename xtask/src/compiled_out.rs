//! Checks that a log call that is compiled out leaves a kernel's PTX as it was.

use anyhow::{Context, Result, ensure};

use crate::workspace::CompiledOut;

/// Compares the case's two kernels. `ptx` was built with the case's feature, and `default_ptx`
/// without.
pub fn check(case: &CompiledOut, default_ptx: &str, ptx: &str) -> Result<()> {
    let CompiledOut {
        feature,
        kernel,
        like,
    } = case;
    let bare = instructions(default_ptx, like)?;
    ensure!(
        instructions(default_ptx, kernel)? != bare,
        "{kernel} is the same as {like} even without {feature}, so it has no call to compile out"
    );
    let found = instructions(ptx, kernel)?;
    ensure!(
        found == bare,
        "with {feature}, {kernel} is\n{found}\nbut {like} is\n{bare}"
    );
    Ok(())
}

/// A kernel's body without comments, and with numbers in place of the names of its parameters,
/// labels and variables. Those names contain the kernel's own, so they always differ.
fn instructions(ptx: &str, kernel: &str) -> Result<String> {
    let body = || {
        let rest = ptx.split_once(&format!(".entry {kernel}("))?.1;
        Some(rest.split_once("\n{")?.1.split_once("\n}")?.0)
    };
    let body = body().with_context(|| format!("there is no kernel {kernel}"))?;
    let (mut names, mut text) = (Vec::new(), String::new());
    let lines = body.lines().filter_map(|line| line.split("//").next());
    for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
        let is_part = |c: char| c.is_ascii_alphanumeric() || "_$.%:".contains(c);
        for piece in line.split_inclusive(|c| !is_part(c)) {
            let word = piece.trim_end_matches(|c| c == ':' || !is_part(c));
            if word.starts_with(['$', '_']) || word.starts_with(kernel) {
                if !names.contains(&word) {
                    names.push(word);
                }
                let number = names.iter().take_while(|name| **name != word).count();
                text += &format!("${number}{}", &piece[word.len()..]);
            } else {
                text += piece;
            }
        }
        text.push('\n');
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(name: &str, parameter: u32, call: &str) -> String {
        format!(
            ".visible .entry {name}(\n)\n{{\n\tld.param.b32 %r1, [{name}_param_{parameter}]; // {name}
\tld.param.b32 %r2, [{name}_param_0];\n\tbra $L__{name};\n\t{call}\n$L__{name}:\n\tret;\n}}\n"
        )
    }

    #[test]
    fn only_names_and_comments_may_differ() {
        let case = CompiledOut {
            feature: "off".into(),
            kernel: "logs".into(),
            like: "bare".into(),
        };
        let (logs, quiet) = (entry("logs", 1, "membar.sys;"), entry("logs", 1, "// none"));
        let default = entry("bare", 1, "") + &logs;
        check(&case, &default, &quiet).unwrap();
        assert!(check(&case, &default, &logs).is_err());
        assert!(check(&case, &default, &entry("logs", 0, "")).is_err());
        assert!(check(&case, &default, "").is_err());
        assert!(check(&case, &(entry("bare", 1, "") + &quiet), &quiet).is_err());
    }
}
