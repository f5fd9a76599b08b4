//! The JSON form of names, strings and other literals.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};

use super::characters::{self, Span};
use super::nesting::{descend, has_skipped};
use super::syntax::Literal;
use crate::ir::{self, Number, Text, wtf8};

pub fn need<T>(field: Option<T>, name: &str) -> Result<T, String> {
    field.ok_or_else(|| format!("missing field `{name}`"))
}

/// A name, a label or a string. One that holds a lone surrogate is written as an array of UTF-16 units.
pub struct Str(pub Text);

impl<'de> Deserialize<'de> for Str {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        struct Encodings;

        impl<'de> Visitor<'de> for Encodings {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string or an array of code units")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text::new(bytes))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, units: A) -> Result<Text, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(units)).map(from_utf16)
            }
        }

        reader.deserialize_bytes(Encodings).map(Str)
    }
}

fn from_utf16(units: Vec<u16>) -> Text {
    let mut bytes = Vec::with_capacity(units.len());
    units.into_iter().for_each(|unit| wtf8::push(&mut bytes, unit.into()));
    Text::new(bytes)
}

/// Written as an array of segments.
#[derive(Deserialize)]
#[serde(from = "Vec<Str>")]
pub struct ModuleName(pub Text);

impl From<Vec<Str>> for ModuleName {
    fn from(segments: Vec<Str>) -> Self {
        let segments: Vec<&[u8]> = segments.into_iter().map(|segment| segment.0.as_bytes()).collect();
        ModuleName(Text::new(segments.join(&b'.')))
    }
}

#[derive(Deserialize)]
enum LiteralType {
    #[serde(rename = "IntLiteral")]
    Int,
    #[serde(rename = "NumberLiteral")]
    Number,
    #[serde(rename = "StringLiteral")]
    String,
    #[serde(rename = "CharLiteral")]
    Char,
    #[serde(rename = "BooleanLiteral")]
    Boolean,
    #[serde(rename = "ArrayLiteral")]
    Array,
    #[serde(rename = "ObjectLiteral")]
    Object,
}

/// A name or a literal.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a name or a literal")]
pub struct Leaf<T> {
    pub identifier: Option<Str>,
    pub module_name: Option<ModuleName>,
    literal_type: Option<LiteralType>,
    value: Option<Item<T>>,
}

impl<T> Leaf<T> {
    pub fn literal(self, span: impl FnOnce() -> Result<Span, String>) -> Result<Literal<T>, String> {
        if let (Some(LiteralType::Char), Some(Item::Text(text))) = (&self.literal_type, &self.value)
            && text.as_bytes() == "\u{fffd}".as_bytes()
        {
            let unit = characters::recover(span()?);
            return Ok(Literal::Scalar(ir::Literal::String(from_utf16(vec![unit]))));
        }
        let literal = need(self.value, "value")?.literal(need(self.literal_type, "literalType")?);
        let placeholder = || has_skipped().then(|| Literal::Array(Vec::new()));
        literal.or_else(placeholder).ok_or_else(|| "a literal's value does not fit its type".into())
    }
}

/// JSON whose meaning depends on a tag that may not have been read yet. Objects in it are nodes.
pub enum Item<T> {
    Boolean(bool),
    Number(f64),
    Text(Text),
    List(Vec<Item<T>>),
    Node(T),
}

impl<T> Item<T> {
    fn literal(self, kind: LiteralType) -> Option<Literal<T>> {
        Some(Literal::Scalar(match (kind, self) {
            // 2^31 itself occurs, under a negation.
            (LiteralType::Int, Item::Number(n)) if n.fract() == 0.0 && n.abs() <= 2f64.powi(31) => {
                ir::Literal::Int(n as i64)
            }
            (LiteralType::Number, Item::Number(n)) => ir::Literal::Number(Number::new(n)),
            // A literal beyond the range of a double is written as "+inf" or "-inf".
            (LiteralType::Number, Item::Text(text)) => {
                ir::Literal::Number(Number::new(text.to_string().parse().ok()?))
            }
            (LiteralType::Boolean, Item::Boolean(value)) => ir::Literal::Boolean(value),
            (LiteralType::String | LiteralType::Char, text) => ir::Literal::String(text.text()?),
            (LiteralType::Array, Item::List(items)) => {
                return items.into_iter().map(Item::node).collect::<Option<_>>().map(Literal::Array);
            }
            (LiteralType::Object, Item::List(fields)) => {
                return fields.into_iter().map(Item::field).collect::<Option<_>>().map(Literal::Record);
            }
            _ => return None,
        }))
    }

    fn text(self) -> Option<Text> {
        let unit = |item| match item {
            Item::Number(n) if f64::from(n as u16) == n => Some(n as u16),
            _ => None,
        };
        match self {
            Item::Text(text) => Some(text),
            Item::List(units) => units.into_iter().map(unit).collect::<Option<_>>().map(from_utf16),
            _ => None,
        }
    }

    fn node(self) -> Option<T> {
        let Item::Node(node) = self else { return None };
        Some(node)
    }

    fn field(self) -> Option<(Text, T)> {
        let Item::List(pair) = self else { return None };
        let [label, value] = <[_; 2]>::try_from(pair).ok()?;
        Some((label.text()?, value.node()?))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Item<T> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(ItemVisitor(PhantomData))
    }
}

struct ItemVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ItemVisitor<T> {
    type Value = Item<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Item<T>, E> {
        Ok(Item::Boolean(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Item<T>, E> {
        Ok(Item::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Item<T>, E> {
        Ok(Item::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Item<T>, E> {
        Ok(Item::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Item<T>, E> {
        Ok(Item::Text(Text::new(value)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Item<T>, A::Error> {
        descend(SeqAccessDeserializer::new(items), Vec::new, Vec::deserialize).map(Item::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Item<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields)).map(Item::Node)
    }
}
