//! nvcc's command line, as what the host's compiler is to do.

use crate::error::{Error, Result};

/// nvcc's options that only concern a GPU's code, or that change nothing here. These take no value.
const IGNORED: &str = "-g --debug -lineinfo --generate-line-info -m64 -use_fast_math --use_fast_math \
    -expt-relaxed-constexpr --expt-relaxed-constexpr -extended-lambda --extended-lambda -expt-extended-lambda \
    --expt-extended-lambda -forward-unknown-to-host-compiler --forward-unknown-to-host-compiler \
    -forward-unknown-to-host-linker -Wno-deprecated-gpu-targets -allow-unsupported-compiler \
    --allow-unsupported-compiler -res-usage --resource-usage -dlto -extra-device-vectorization \
    --extra-device-vectorization -restrict --restrict -keep --keep -src-in-ptx --source-in-ptx";
/// The same, with a value.
const IGNORED_WITH_VALUE: &str = "-code --gpu-code -Xptxas --ptxas-options -Xcudafe -Xnvlink -Xfatbin -Xcicc \
    -maxrregcount --maxrregcount -rdc --relocatable-device-code -cudart --cudart -t --threads -default-stream \
    --default-stream -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad -diag-suppress \
    --diag-suppress -Werror --Werror -m --machine -O --optimize -dopt --dopt --split-compile --keep-dir";
const GPU_OUTPUTS: &str = "-ptx --ptx -cubin --cubin -fatbin --fatbin -cuda --cuda -optix-ir";
/// Libraries for which the emulator stands in, and the starts of the names of those for which it doesn't.
const PROVIDED: &str = "cudart cudart_static cudadevrt cuda gprint";
const LACKING: &str =
    "cublas cufft curand cusparse cusolver cudnn cutensor nccl npp nvrtc nvjpeg nvToolsExt";

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Goal {
    #[default]
    Program,
    Objects,
    /// The preprocessor's output, or a list of dependencies.
    Text,
    Archive,
    /// The object of a device link, which has nothing to hold.
    EmptyObject,
}

#[derive(Default)]
pub struct Options {
    pub goal: Goal,
    pub output: Option<String>,
    pub compiler: Option<String>,
    /// Files and the linker's flags, in their order.
    pub inputs: Vec<String>,
    /// For the preprocessor and the compiler.
    pub flags: Vec<String>,
    /// Those that write a file of dependencies.
    pub dependencies: Vec<String>,
    /// The lowest that is named, as in `sm_75`.
    pub arch: Option<u32>,
    pub is_all_cuda: bool,
    pub is_debug: bool,
    pub is_unchecked: bool,
    pub is_verbose: bool,
    pub runs: bool,
}

impl Options {
    pub fn of_nvcc(words: Vec<String>) -> Result<Self> {
        let (mut options, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let is_joined = ["-I", "-D", "-U", "-L", "-O"]
                .iter()
                .any(|flag| word.starts_with(flag))
                || word.starts_with("-l") && !is_in("-lineinfo -lib -link", &word);
            let (name, mut attached) = match word.split_once('=') {
                _ if is_joined && word.len() > 2 => {
                    (&word[..2], Some(word[2..].trim_start_matches('=')))
                }
                Some((name, value)) if word.starts_with('-') => (name, Some(value)),
                _ => (&*word, None),
            };
            let value = || {
                attached
                    .take()
                    .map(String::from)
                    .or_else(|| words.next())
                    .ok_or(Error::NoValue(name.into()))
            };
            options.take(name, &word, value)?;
        }
        Ok(options)
    }

    fn take(
        &mut self,
        name: &str,
        word: &str,
        value: impl FnOnce() -> Result<String>,
    ) -> Result<()> {
        let each = |flag: &'static str, list: String| {
            Vec::from_iter(list.split(',').map(|item| format!("{flag}{item}")))
        };
        let words = |list: String| {
            Vec::from_iter(
                list.trim_matches('"')
                    .split([',', ' '])
                    .filter(|word| !word.is_empty())
                    .map(String::from),
            )
        };
        match name {
            "-o" | "--output-file" => self.output = Some(value()?),
            "-ccbin" | "--compiler-bindir" => self.compiler = Some(value()?),
            "-c" | "--compile" | "-dc" | "--device-c" | "-dw" => self.goal = Goal::Objects,
            "-dlink" | "--device-link" => self.goal = Goal::EmptyObject,
            "-lib" | "--lib" => self.goal = Goal::Archive,
            "-link" | "--link" => self.goal = Goal::Program,
            "-E" | "-M" | "-MM" => {
                self.goal = Goal::Text;
                self.dependencies.push(word.into());
            }
            "-MD" | "-MMD" | "-MP" => self.dependencies.push(word.into()),
            "-MF" | "-MT" => self.dependencies.extend([name.into(), value()?]),
            "-x" | "--x" => self.is_all_cuda = value()? == "cu",
            "-G" | "--device-debug" => self.is_debug = true,
            "--no-check" => self.is_unchecked = true,
            "-v" | "--verbose" => self.is_verbose = true,
            "-run" | "--run" => self.runs = true,
            "-arch" | "--gpu-architecture" | "-gencode" | "--generate-code" => {
                self.note_arch(&value()?)
            }
            "-I" | "--include-path" => self.flags.extend(each("-I", value()?)),
            "-D" | "--define-macro" => self.flags.push(format!("-D{}", value()?)),
            "-U" | "--undefine-macro" => self.flags.extend(each("-U", value()?)),
            "-isystem" | "--system-include" => self.flags.extend(each("-isystem", value()?)),
            "-include" | "--pre-include" => self.flags.extend(each("-include", value()?)),
            "-w" | "--disable-warnings" => self.flags.push("-w".into()),
            "-std" | "--std" => self.flags.push(format!("-std={}", value()?)),
            "-Xcompiler" | "--compiler-options" => self.flags.extend(words(value()?)),
            "-shared" | "--shared" => self.inputs.push("-shared".into()),
            "-Xlinker" | "--linker-options" => self
                .inputs
                .push(format!("-Wl,{}", words(value()?).join(","))),
            "-L" | "--library-path" => self.inputs.extend(each("-L", value()?)),
            "-l" | "--library" => {
                for library in value()?
                    .split(',')
                    .filter(|library| !is_in(PROVIDED, library))
                {
                    if LACKING.split(' ').any(|start| library.starts_with(start)) {
                        return Err(Error::Library(format!("-l{library}")));
                    }
                    self.inputs.push(format!("-l{library}"));
                }
            }
            _ if is_in(IGNORED, name) => {}
            _ if is_in(IGNORED_WITH_VALUE, name) => _ = value()?,
            _ if is_in(GPU_OUTPUTS, name) => return Err(Error::GpuOutput(word.into())),
            _ if word.starts_with("-Wl,") => self.inputs.push(word.into()),
            // nvcc passes these on if it is asked to.
            _ if ["-f", "-W", "-m", "-pthread"]
                .iter()
                .any(|start| word.starts_with(start)) =>
            {
                self.flags.push(word.into())
            }
            _ if word.starts_with('-') => return Err(Error::UnknownOption(word.into())),
            _ => self.inputs.push(word.into()),
        }
        Ok(())
    }

    /// The command that CMake has made for the host's compiler, which is its first word.
    pub fn of_launcher(words: Vec<String>) -> Self {
        let mut words = words.into_iter();
        let mut options = Self {
            goal: Goal::Objects,
            compiler: words.next(),
            ..Self::default()
        };
        while let Some(word) = words.next() {
            match &*word {
                "-o" => options.output = words.next(),
                "-c" => options.inputs.extend(words.next()),
                "-x" => _ = words.next(),
                "-MD" | "-MMD" => options.dependencies.push(word),
                "-MF" | "-MT" => options
                    .dependencies
                    .extend([word].into_iter().chain(words.next())),
                "-DGPRINT_DETAIL_UNCHECKED_BUILD" => options.is_unchecked = true,
                "-DGPRINT_DETAIL_DEBUG_BUILD" => options.is_debug = true,
                _ => match word.strip_prefix("-DGPRINT_DETAIL_ARCH=") {
                    Some(arch) => options.note_arch(arch),
                    None => options.flags.push(word),
                },
            }
        }
        options
    }

    /// Takes the first number of `sm_90a` or `arch=compute_80,code=sm_80`. `native` and `all` have none.
    fn note_arch(&mut self, text: &str) {
        let number = text
            .split(|letter: char| !letter.is_ascii_digit())
            .find_map(|digits| digits.parse().ok());
        self.arch = self.arch.into_iter().chain(number).min();
    }
}
