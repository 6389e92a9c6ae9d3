//! Turns a guard or an invariant into the clock constraints that it comes to in one discrete state.

use super::{Eval, Fault, Memory, Test};
use crate::zone::{Bound, Clock, Constraint};

impl Memory<'_> {
    /// Evaluates a convex condition: `false`, or `true` with its clock constraints appended to `out`.
    #[inline(always)]
    pub fn gather(&mut self, test: &Test, out: &mut Vec<Constraint>) -> Eval<bool> {
        match test {
            Test::Data(code) => Ok(self.value(code)? != 0),
            Test::Fixed(constraint) => {
                out.push(*constraint);
                Ok(true)
            }
            _ => self.gather_inner(test, out),
        }
    }

    fn gather_inner(&mut self, test: &Test, out: &mut Vec<Constraint>) -> Eval<bool> {
        let start = out.len();
        match test {
            Test::Data(_) | Test::Fixed(_) => self.gather(test, out),
            Test::Clock { operands, strict } => {
                let [left, right, bound] = &**operands;
                let (left, right) = (Clock(self.value(left)? as u32), Clock(self.value(right)? as u32));
                out.push(Constraint { left, right, bound: Bound::new(self.value(bound)?, *strict) });
                Ok(true)
            }
            Test::All(parts) => {
                for part in parts {
                    if !self.gather(part, out)? {
                        out.truncate(start);
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Test::Any(parts) => {
                let mut cases = 0;
                for part in parts {
                    let before = out.len();
                    if self.gather(part, out)? {
                        if out.len() == before {
                            out.truncate(start);
                            return Ok(true);
                        }
                        cases += 1;
                    }
                }
                if cases > 1 {
                    Err(Fault::unsupported("an invariant that is not convex"))
                } else {
                    Ok(cases == 1)
                }
            }
            Test::Deadlock(_) => Err(Fault::unsupported("`deadlock` outside a query")),
        }
    }
}
