//! The Lua functions behind the primitives that are more than an operator. Each file in `helpers/` stands
//! alone and ends by returning its helper.

macro_rules! helpers {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Helper {
            Floor,
            Format,
            Concat,
            BitAnd,
            BitOr,
            BitXor,
            /// A function of LuaJIT's `bit` library.
            Bit(&'static str),
            $($variant,)*
        }

        impl Helper {
            pub fn name(self) -> &'static str {
                match self {
                    Helper::Floor => "floor",
                    Helper::Format => "format",
                    Helper::Concat => "concat",
                    Helper::BitAnd => "bit_and",
                    Helper::BitOr => "bit_or",
                    Helper::BitXor => "bit_xor",
                    Helper::Bit(name) => name,
                    $(Helper::$variant => $name,)*
                }
            }

            fn file(self) -> String {
                match self {
                    Helper::Floor => "return math.floor".into(),
                    Helper::Format => "return string.format".into(),
                    Helper::Concat => "return table.concat".into(),
                    Helper::BitAnd => bitwise(r#""band", "&", 1, 0"#),
                    Helper::BitOr => bitwise(r#""bor", "|", 1, 1"#),
                    Helper::BitXor => bitwise(r#""bxor", "~", 0, 1"#),
                    Helper::Bit(name) => format!(r#"return (rawget(_G or {{}}, "bit") or require("bit")).{name}"#),
                    $(Helper::$variant => include_str!(concat!("helpers/", $name, ".lua")).into(),)*
                }
            }
        }
    };
}

helpers! {
    Wrap "wrap",
    WrapProduct "wrap_product",
    BitShl "bit_shl",
    BitShr "bit_shr",
    BitZshr "bit_zshr",
    Copy "copy",
    Union "union",
    NoteNulls "note_nulls",
    HasNoted "has_noted",
    SetNoted "set_noted",
    UnionNoted "union_noted",
    CharCodes "char_codes",
    Decimals "decimals",
    Collates "collates",
    Mend "mend",
    Precedes "precedes",
    WellFormed "well_formed",
    Reserve "reserve",
    Presize "presize",
    Lazy "lazy",
}

fn bitwise(arguments: &str) -> String {
    let maker = include_str!("helpers/bitwise.lua").replacen("\nreturn ", "\nlocal make = ", 1);
    format!("{maker}return make({arguments})")
}

impl Helper {
    /// The lines that set it up, and then the expression for it, without comments.
    pub fn source(self) -> (Vec<String>, Vec<String>) {
        let file = self.file();
        let code = file.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with("--"));
        let mut setup: Vec<String> = code.map(str::to_owned).collect();
        let last = setup.iter().rposition(|line| line.starts_with("return ")).unwrap_or(0);
        let mut value = setup.split_off(last);
        value[0].replace_range(.."return ".len(), "");
        (setup, value)
    }
}
