//! Loops that read a string by offsets.

use super::scope::Generator;
use super::types::Type;

impl Generator<'_> {
    /// It prints some of the characters that it passes, and a piece of the string that only one branch needs.
    pub fn reader(&mut self, goal: &Type, size: usize) -> String {
        let [text, again, at, seen, piece] = [(); 5].map(|()| self.name());
        let words = "to too toot o tot otto t  oo tt o toto ot ".repeat(self.choices.pick(&[1, 3, 4]));
        let (step, back) = (self.choices.pick(&[1, 1, 3, 20]), self.choices.pick(&[0, 1, 9]));
        format!(
            "(let ({text} (string.append (call Ffi.text 0) \"{words}\"))
                  (_ (loop ({again} ({at} {back}))
                       (let ({seen} (call Moonegg.Units$charAt {text} {at})) ({piece} (call Ffi.initial {text}))
                         (if (eq {seen} nil)
                           (lua.call (host \"print\") {piece})
                           (let (_ (lua.call (host \"print\") (call Moonegg.Units$charAt {text} (int.sub {at} {back}))))
                             (jump {again} (int.add {at} {step})))))))
               {})",
            self.expression(goal, size / 2)
        )
    }
}
