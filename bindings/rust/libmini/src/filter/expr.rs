use std::collections::VecDeque;
use std::ops;

use libmini_sys as sys;

use super::Literal;
use crate::Result;
use crate::convert::c_string;

/// A part of a [`Filter`](crate::Filter), built without pasting values into text. Start from
/// [`col`]. Wherever an `Expr` is taken, a [`Literal`] will do; so a string is a value, never a name.
///
/// `!`, `-`, `+`, `*`, `/` and `%` are SQL's `NOT` and arithmetic.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Expr(VecDeque<Step>);

/// An expression is its steps in postfix order. It is no tree, so that building, cloning and
/// dropping a long chain of `or` take no stack.
#[derive(Clone, Debug, PartialEq)]
enum Step {
    Column(String),
    Member(String),
    Text(String),
    Value(Literal),
    List(Vec<Literal>),
    Apply { op: i32, arguments: usize },
}

/// A column, by its top-level name or a path such as `point.x`.
pub fn col(path: impl Into<String>) -> Expr {
    Expr::of(Step::Column(path.into()))
}

macro_rules! unary {
    ($($name:ident, $sql:literal, $op:ident;)*) => {$(
        #[doc = concat!("`", $sql, "`")]
        pub fn $name(self) -> Self {
            Self::apply(sys::$op, [self])
        }
    )*};
}

macro_rules! binary {
    ($($name:ident, $sql:literal, $op:ident;)*) => {$(
        #[doc = concat!("`", $sql, "`")]
        pub fn $name(self, other: impl Into<Expr>) -> Self {
            Self::apply(sys::$op, [self, other.into()])
        }
    )*};
}

macro_rules! with_list {
    ($($name:ident, $sql:literal, $op:ident;)*) => {$(
        #[doc = concat!("`", $sql, "`")]
        pub fn $name(self, values: impl IntoIterator<Item = impl Into<Literal>>) -> Self {
            let list = Step::List(values.into_iter().map(Into::into).collect());
            Self::apply(sys::$op, [self, Self::of(list)])
        }
    )*};
}

impl Expr {
    binary! {
        and, "self AND other", MINI_AND;
        or, "self OR other", MINI_OR;
        equal, "self = other", MINI_EQUAL;
        not_equal, "self <> other", MINI_NOT_EQUAL;
        less, "self < other", MINI_LESS;
        less_equal, "self <= other", MINI_LESS_EQUAL;
        greater, "self > other", MINI_GREATER;
        greater_equal, "self >= other", MINI_GREATER_EQUAL;
        is_distinct_from, "self IS DISTINCT FROM other", MINI_IS_DISTINCT;
        like, "self LIKE other", MINI_LIKE;
        starts_with, "starts_with(self, other)", MINI_STARTS_WITH;
        ends_with, "ends_with(self, other)", MINI_ENDS_WITH;
        contains, "contains(self, other)", MINI_CONTAINS;
        array_has, "array_has(self, other)", MINI_ARRAY_HAS;
    }
    unary! {
        is_null, "self IS NULL", MINI_IS_NULL;
        is_not_null, "self IS NOT NULL", MINI_IS_NOT_NULL;
        is_true, "self IS TRUE", MINI_IS_TRUE;
        is_false, "self IS FALSE", MINI_IS_FALSE;
        is_nan, "isnan(self)", MINI_IS_NAN;
        array_length, "array_length(self)", MINI_ARRAY_LENGTH;
    }
    with_list! {
        is_in, "self IN (values)", MINI_IN;
        array_has_any, "array_has_any(self, [values])", MINI_ARRAY_HAS_ANY;
        array_has_all, "array_has_all(self, [values])", MINI_ARRAY_HAS_ALL;
    }

    /// `self BETWEEN low AND high`, both ends included.
    pub fn between(self, low: impl Into<Expr>, high: impl Into<Expr>) -> Self {
        Self::apply(sys::MINI_BETWEEN, [self, low.into(), high.into()])
    }

    /// `self LIKE pattern ESCAPE escape`, with another escape than a backslash, or with none.
    pub fn like_with_escape(self, pattern: impl Into<Expr>, escape: Option<char>) -> Self {
        let escape = String::from_iter(escape);
        Self::apply(sys::MINI_LIKE, [self, pattern.into(), escape.into()])
    }

    /// The member of a struct that has exactly this name.
    pub fn member(mut self, name: impl Into<String>) -> Self {
        self.0.push_back(Step::Member(name.into()));
        self
    }

    /// True where all of `conditions` are; with none, everywhere.
    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Self {
        Self::apply(sys::MINI_AND, conditions)
    }

    /// True where any of `conditions` is; with none, nowhere.
    pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Self {
        Self::apply(sys::MINI_OR, conditions)
    }

    /// Text as [`Filter::parse`](crate::Filter::parse) takes it, to be combined with other
    /// expressions. It is parsed when the filter is made.
    pub fn sql(text: impl Into<String>) -> Self {
        Self::of(Step::Text(text.into()))
    }

    fn of(step: Step) -> Self {
        Self([step].into())
    }

    fn apply(op: i32, operands: impl IntoIterator<Item = Expr>) -> Self {
        let (mut steps, mut arguments) = (VecDeque::new(), 0);
        for Self(mut next) in operands {
            // The shorter side moves, so that a chain is cheap whichever way it leans.
            if steps.len() < next.len() {
                steps.into_iter().rev().for_each(|step| next.push_front(step));
                steps = next;
            } else {
                steps.append(&mut next);
            }
            arguments += 1;
        }
        steps.push_back(Step::Apply { op, arguments });
        Self(steps)
    }

    /// `builder` must be alive. It keeps the failures of its own calls.
    pub(super) unsafe fn build(
        &self,
        builder: *mut sys::mini_filter_builder,
    ) -> Result<sys::mini_expr> {
        let mut stack = Vec::new();
        for step in &self.0 {
            let first = stack.len() - step.operands();
            // SAFETY: the caller vouches for the builder.
            let built = unsafe { step.build(builder, &stack[first..]) }?;
            stack.truncate(first);
            stack.push(built);
        }
        debug_assert_eq!(stack.len(), 1);
        Ok(stack[0])
    }
}

impl Step {
    fn operands(&self) -> usize {
        match self {
            Self::Member(_) => 1,
            Self::Apply { arguments, .. } => *arguments,
            _ => 0,
        }
    }

    /// `builder` must be alive.
    unsafe fn build(
        &self,
        builder: *mut sys::mini_filter_builder,
        operands: &[sys::mini_expr],
    ) -> Result<sys::mini_expr> {
        // SAFETY: the caller vouches for the builder, which copies what it is given.
        Ok(unsafe {
            match self {
                Self::Column(path) => sys::mini_expr_column(builder, c_string(path)?.as_ptr()),
                Self::Member(name) => {
                    sys::mini_expr_member(builder, operands[0], c_string(name)?.as_ptr())
                }
                Self::Text(text) => sys::mini_expr_parse(builder, c_string(text)?.as_ptr()),
                Self::Value(value) => sys::mini_expr_value(builder, &value.raw()),
                Self::List(values) => {
                    let raw: Vec<_> = values.iter().map(Literal::raw).collect();
                    sys::mini_expr_list(builder, raw.as_ptr(), raw.len())
                }
                Self::Apply { op, .. } => {
                    sys::mini_expr_apply(builder, *op, operands.as_ptr(), operands.len())
                }
            }
        })
    }
}

impl<T: Into<Literal>> From<T> for Expr {
    fn from(value: T) -> Self {
        Self::of(Step::Value(value.into()))
    }
}

macro_rules! arithmetic {
    ($($operator:ident, $method:ident, $op:ident;)*) => {$(
        impl<T: Into<Expr>> ops::$operator<T> for Expr {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self::apply(sys::$op, [self, other.into()])
            }
        }
    )*};
}
arithmetic! {
    Add, add, MINI_ADD;
    Sub, sub, MINI_SUBTRACT;
    Mul, mul, MINI_MULTIPLY;
    Div, div, MINI_DIVIDE;
    Rem, rem, MINI_REMAINDER;
}

impl ops::Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        Self::apply(sys::MINI_NEGATE, [self])
    }
}

impl ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        Self::apply(sys::MINI_NOT, [self])
    }
}
