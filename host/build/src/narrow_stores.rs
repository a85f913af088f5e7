//! Works around a miscompilation of stores that keep only the low bits of a register.
//!
//! LLVM writes `st.b16 [a], %r1` to store half of a float, as for an unaligned field. If a float
//! instruction made `%r1`, ptxas 13.0 converts its value instead of cutting its bits, and 2.5 is
//! stored as 2. An explicit cut first means the same, and is compiled rightly.

/// How LLVM names registers, and their widths in bits. `%r` is last, since it starts the others.
const REGISTERS: [(&str, u32); 3] = [("%rd", 64), ("%rs", 16), ("%r", 32)];

/// Puts a `cvt` to the stored width before each store from a wider register.
pub(crate) fn make_explicit(ptx: &str) -> String {
    let line = |line: &str| rewrite(line).unwrap_or_else(|| line.to_owned()) + "\n";
    ptx.lines().map(line).collect()
}

fn rewrite(line: &str) -> Option<String> {
    let (store, source) = line.trim().strip_suffix(';')?.rsplit_once(", ")?;
    let operation = store
        .split_whitespace()
        .next()
        .filter(|operation| operation.starts_with("st."))?;
    let stored: u32 = operation
        .rsplit_once('.')?
        .1
        .strip_prefix(['b', 'u', 's'])?
        .parse()
        .ok()?;
    let &(_, held) = REGISTERS
        .iter()
        .find(|register| source.starts_with(register.0))?;
    // Cut to 16 bits at the least: LLVM keeps bytes in 16-bit registers.
    let cut = stored.max(16);
    (cut < held).then(|| format!("\t{{ .reg .b{cut} low_bits; cvt.u{cut}.u{held} low_bits, {source}; {store}, low_bits; }}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_before_a_narrow_store() {
        assert_eq!(
            make_explicit("\tst.local.b16 \t[%rd26], %r39;\n\tst.b32 [%SP+4], %rd2;\n"),
            "\t{ .reg .b16 low_bits; cvt.u16.u32 low_bits, %r39; st.local.b16 \t[%rd26], low_bits; }\n\
             \t{ .reg .b32 low_bits; cvt.u32.u64 low_bits, %rd2; st.b32 [%SP+4], low_bits; }\n"
        );
    }

    #[test]
    fn leaves_the_rest() {
        let ptx = "st.b32 [%rd1], %r1;\nst.b8 [%rd1], %rs1;\nst.b16 [%rd1], 7;\nst.v2.b32 [%rd1], {%r1, %r2};\nld.b16 %r1, [%rd1];\n";
        assert_eq!(make_explicit(ptx), ptx);
    }
}
