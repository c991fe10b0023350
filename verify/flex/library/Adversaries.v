(** Adversaries as programs, and the H-coefficient method. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Security Probability.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Section Programs.
Variables X Y : Type.

Definition ask (x : X) : adversary X Y Y := Ask x Done.
Fixpoint bind Z W (adv : adversary X Y Z) (f : Z -> adversary X Y W) : adversary X Y W :=
  match adv with Done z => f z | Ask x next => Ask x (fun y => bind (next y) f) end.
Fixpoint each I Z (f : I -> adversary X Y Z) (r : seq I) : adversary X Y (seq Z) :=
  if r is i :: r then bind (f i) (fun z => bind (each f r) (fun zs => Done (z :: zs))) else Done [::].
(** The reduction that answers each query of adv with a program. *)
Fixpoint reduce X' Y' Z (adv : adversary X' Y' Z) (answer : X' -> adversary X Y Y') : adversary X Y Z :=
  match adv with Done z => Done z | Ask x next => bind (answer x) (fun y => reduce (next y) answer) end.

Variable o : X -> Y.
Lemma run_bind Z W adv (f : Z -> adversary X Y W) : run (bind adv f) o = run (f (run adv o)) o.
Proof. by elim: adv => //= x next; apply. Qed.
Lemma asked_bind Z W adv (f : Z -> adversary X Y W) : asked (bind adv f) o = asked adv o ++ asked (f (run adv o)) o.
Proof. by elim: adv => //= x next ->. Qed.
Lemma run_each I Z (f : I -> adversary X Y Z) r : run (each f r) o = [seq run (f i) o | i <- r].
Proof. by elim: r => //= i r IH; rewrite !run_bind IH. Qed.
Lemma asked_each I Z (f : I -> adversary X Y Z) r : asked (each f r) o = flatten [seq asked (f i) o | i <- r].
Proof. by elim: r => //= i r IH; rewrite !asked_bind IH cats0. Qed.
Lemma run_reduce X' Y' Z (adv : adversary X' Y' Z) answer :
  run (reduce adv answer) o = run adv (fun x => run (answer x) o).
Proof. by elim: adv => //= x next IH; rewrite run_bind. Qed.
Lemma asked_reduce X' Y' Z (adv : adversary X' Y' Z) answer :
  asked (reduce adv answer) o = flatten [seq asked (answer x) o | x <- asked adv (fun x => run (answer x) o)].
Proof. by elim: adv => //= x next IH; rewrite asked_bind IH. Qed.

Lemma same_answers Z (adv : adversary X Y Z) o' :
  List.Forall (fun x => o' x = o x) (asked adv o) -> run adv o' = run adv o /\ asked adv o' = asked adv o.
Proof.
elim: adv => //= x next IH /List.Forall_cons_iff[-> /IH[-> ->]] //.
Qed.
Lemma eq_oracle Z (adv : adversary X Y Z) o' : o' =1 o -> run adv o' = run adv o /\ asked adv o' = asked adv o.
Proof. by move=> e; apply/same_answers/List.Forall_forall. Qed.
Lemma eq_run Z (adv : adversary X Y Z) o' : o' =1 o -> run adv o' = run adv o.
Proof. by case/(eq_oracle adv). Qed.
End Programs.
Arguments ask {X Y}.
Notation "'let*' z := adv 'in' rest" := (bind adv (fun z => rest)) (at level 200, z name, right associativity).

Lemma lefts_cat X Y (a b : seq (X + Y)) : lefts (a ++ b) = lefts a ++ lefts b. Proof. exact: pmap_cat. Qed.
Lemma rights_cat X Y (a b : seq (X + Y)) : rights (a ++ b) = rights a ++ rights b. Proof. exact: pmap_cat. Qed.
Lemma mem_lefts (X Y : eqType) (a : seq (X + Y)) x : (x \in lefts a) = (inl x \in a).
Proof. by elim: a => // -[y|y] a IH; rewrite /= !inE -IH. Qed.
Lemma mem_rights (X Y : eqType) (a : seq (X + Y)) x : (x \in rights a) = (inr x \in a).
Proof. by elim: a => // -[y|y] a IH; rewrite /= !inE -IH. Qed.
Lemma all_sides X Y (P : pred (X + Y)) a :
  all P a = all (fun x => P (inl x)) (lefts a) && all (fun y => P (inr y)) (rights a).
Proof. by elim: a => // -[y|y] a /= ->; rewrite ?andbA // (andbC (P _)). Qed.

Section Coefficients.
Variables (X : Type) (Y : eqType).
Local Open Scope ring_scope.

Definition agree (o o' : X -> Y) (xs : seq X) := all (fun x => o x == o' x) xs.

Lemma agree_run Z (adv : adversary X Y Z) o' o :
  agree o' o (asked adv o) -> run adv o' = run adv o /\ asked adv o' = asked adv o.
Proof. by elim: adv => //= x next IH /andP[/eqP -> /IH[-> ->]]. Qed.

Lemma agree_both Z (adv : adversary X Y Z) o o1 o2 :
  agree o o1 (asked adv o1) -> agree o o2 (asked adv o2) = agree o2 o1 (asked adv o1).
Proof.
elim: adv => //= x next IH /andP[/eqP -> /IH {}IH]; rewrite eq_sym.
by case: eqP => //= ->.
Qed.

(** If each transcript of world 2 is, up to eps, as likely in world 1, then no adversary tells them apart. *)
Theorem coefficients (W1 W2 : finType) (w1 : W1) (w2 : W2) (o1 : W1 -> X -> Y) (o2 : W2 -> X -> Y)
    (adv : adversary X Y bool) (eps : Q) : 0 <= eps ->
  (forall v, let xs := asked adv (o2 v) in
     (1 - eps) * Pr (fun w => agree (o2 w) (o2 v) xs) <= Pr (fun w => agree (o1 w) (o2 v) xs)) ->
  `|Pr (fun w => run adv (o1 w)) - Pr (fun w => run adv (o2 w))| <= eps.
Proof.
move=> pos close; pose like o v := agree o (o2 v) (asked adv (o2 v)).
pose mass v := Pr (fun w => like (o2 w) v).
have mass_pos v : 0 < mass v.
  apply: (@lt_le_trans _ _ (Pr (fun w => w == v))); first by rewrite Pr_point divr_gt0 ?ltr01 ?(card_gt0Q v).
  by apply: Pr_le => w /eqP ->; rewrite /like; elim: (asked _ _) => //= x xs ->; rewrite eqxx.
have once o : mean (fun v => (like o v)%:R / mass v) <= 1.
  case: (pickP (like o)) => [v ov|none]; last by apply: mean_le_const ler01 _ => v; rewrite none mul0r ler01.
  rewrite -[X in _ <= X](divff (lt0r_neq0 (mass_pos v))) -mean_mulr; apply: mean_le => w.
  rewrite /like (agree_both (o2 w) ov); case wv: (agree _ _ _); rewrite ?mul0r //.
  rewrite (_ : mass w = mass v) //; apply: eq_Pr => z; rewrite /like; have [_ ->] := agree_run wv.
  by elim: (asked _ _) wv => //= x xs IH /andP[/eqP -> /IH ->].
have side (f : bool -> bool) : Pr (fun w => f (run adv (o2 w))) - Pr (fun w => f (run adv (o1 w))) <= eps.
  rewrite ler_subl_addr -ler_subl_addl.
  apply: (@le_trans _ _ (mean (fun v => mean (fun w => (f (run adv (o1 w)))%:R * ((like (o1 w) v)%:R / mass v))))).
    rewrite -(mean_const w2 eps) -meanB; apply: mean_le => v.
    rewrite (@eq_mean _ _ (fun w => (f (run adv (o2 v)))%:R * ((like (o1 w) v)%:R / mass v))); last first.
      by move=> w; case e: (like _ _); rewrite ?mul0r ?mulr0 //; have [->] := agree_run e.
    rewrite mean_mull mean_mulr; case: (f _); last by rewrite mul0r sub0r oppr_le0.
    by rewrite mul1r ler_pdivl_mulr //; apply: close.
  by rewrite mean_swap; apply: mean_le => w; rewrite mean_mull ler_pimulr ?ler0n.
rewrite ler_norml ler_oppl opprB (side id) /=; have := side negb.
by rewrite (Pr_not w1) (Pr_not w2) opprB addrC addrA subrK.
Qed.
End Coefficients.
