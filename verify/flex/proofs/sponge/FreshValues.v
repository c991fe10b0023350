(** The bad events of T6 are of one kind: values drawn from a table repeat, or meet a fixed list.
    The values are the blocks that carry the keys, and the classes of the chains. The class of a chain is
    its top 252 bits, which no flag below 16 changes. *)
From Coq Require Import Ascii.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Spec Security Strings Probability.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Section Fresh.
Variables (I C : eqType) (taken : seq C).

Definition fresh (value : I -> C) (r : seq I) := uniq (map value r) && all (fun i => value i \notin taken) r.

Lemma fresh_inj value r : fresh value r -> {in r &, injective value}.
Proof.
case/andP=> + _; elim: r => //= a r IH /andP[new /IH {}IH] i j /predU1P[->|ri] /predU1P[->|rj] //; last exact: IH.
  by move=> e; rewrite e map_f in new.
by move=> e; rewrite -e map_f in new.
Qed.
Lemma fresh_new value r i : fresh value r -> i \in r -> value i \notin taken.
Proof. by case/andP=> _ /allP; apply. Qed.

(** Each entry must miss the taken values and the other entries. *)
Lemma Pr_not_fresh (T : finType) (f : T -> C) bits (dom : seq I) :
  uniq dom -> (forall z, Pr (fun t => f t == z) <= 1%N /2^ bits)%R ->
  (Pr (fun w : table dom T => ~~ fresh (fun i => f (w (slot dom i))) dom)
   <= (size dom * ((size dom).-1 + size taken))%N /2^ bits)%R.
Proof.
move=> distinct rare; suff : forall r, uniq r -> {subset r <= dom} ->
  (Pr (fun w : table dom T => ~~ fresh (fun i => f (w (slot dom i))) r)
   <= (size r * ((size r).-1 + size taken))%N /2^ bits)%R by apply.
elim=> [|i r IH]; first by rewrite Pr_false ?over_ge0.
case/andP=> new ur sub; have {}IH := IH ur (fun j rj => sub j (mem_behead (s := i :: r) rj)).
pose others (w : table dom T) := [seq f (w (slot dom j)) | j <- r] ++ taken.
apply: le_trans (Pr_le (b := fun w : table dom T =>
  (f (w (slot dom i)) \in others w) || ~~ fresh (fun i => f (w (slot dom i))) r) _) _.
  by move=> w; rewrite /fresh /= mem_cat andbACA -negb_or negb_and negbK.
rewrite (le_trans (Pr_or _ _)) // [size _]/= mulSn overD ler_add //; last first.
  by rewrite (le_trans IH) // over_le // leq_mul // leq_add2r leq_pred.
apply: (Pr_update_le (j := slot dom i) (over_ge0 _ _)) => w.
rewrite (@eq_Pr _ _ (fun t => has (fun z => f t == z) (others w))) => [|t].
  by rewrite (le_trans (Pr_has_le (fun z _ => rare z))) // -overM muln1 size_cat size_map.
rewrite updateE eqxx -has_pred1 (eq_has (fun z => eq_sym z (f t))); congr (has _ (_ ++ _)); apply/eq_in_map => j rj.
by rewrite updateE eq_sym slot_eq ?sub ?mem_head //; case: eqP new => // ->; rewrite rj.
Qed.
End Fresh.

(** * Classes *)

Definition flag (n : nat) : half := fit 32 [:: byte_of n].
Definition low_bits (x : byte) : nat := let: Ascii a b c d _ _ _ _ := x in a + 2 * b + 4 * c + 8 * d.
Definition class (c : half) : half := c ⊕ flag (low_bits (nth zero c 0)).

Lemma flag_inj m n : m < 16 -> n < 16 -> flag m = flag n -> m = n.
Proof.
move=> lm ln /(congr1 (fun c : half => nth zero c 0)); rewrite !nth_fit.
by apply: byte_of_inj; [apply: leq_trans lm _ | apply: leq_trans ln _].
Qed.

Lemma class_flag c n : n < 16 -> class (c ⊕ flag n) = class c.
Proof.
move=> lt; rewrite /class -addA; congr (_ ⊕ _); apply: eq_bytes => i li; rewrite !nth_add !nth_fit li.
case: i {li} => [|i]; last by rewrite /= nth_nil.
case: (nth zero c 0) => a b d e ? ? ? ?.
by do 16![case: n lt => [_|n lt]; first by case: a b d e => [] [] [] []].
Qed.

Lemma Pr_class z : (Pr (fun c => class c == z) <= 1%N /2^ 252)%R.
Proof.
apply: le_trans (Pr_le (b := fun c => has (fun n => c == z ⊕ flag n) (iota 0 16)) _) _ => [c /eqP <-|].
  apply/hasP; exists (low_bits (nth zero c 0)); last by rewrite addK.
  by case: (nth zero c 0) => [] [] [] [] [].
apply: le_trans (Pr_has_le (eps := 1%N /2^ (8 * 32)) _) _ => [n _|]; first by rewrite Pr_point -over_card.
by rewrite -overM (over_scale 4 1 252).
Qed.

(** * A key of at most 32 bytes is one step *)

Definition key_step (key : bytes) : half * nat := if size key == 32 then (fit 32 key, 2) else (pad 32 key, 3).

Lemma frame_key key : size key <= 32 -> frame key INIT = [:: key_step key].
Proof. by move=> le; rewrite /frame divn_small ?mul0n ?take0 ?drop0 //; case: (size key) le. Qed.

Lemma key_step_flag key : (key_step key).2 < 16. Proof. by rewrite /key_step; case: ifP. Qed.

Lemma Pr_key_block k z : k <= 32 -> (Pr (fun key : k.-tuple byte => (key_step key).1 == z) <= 1%N /2^ (8 * k))%R.
Proof.
move=> le; rewrite -over_card; apply: Pr_unique => x y /eqP <- /eqP/esym; rewrite /key_step !size_tuple.
case: ifP => [_|/negbT ne] e; apply: val_inj; [apply: fit_inj e | apply: pad_inj e];
  by rewrite !size_tuple // ltn_neqAle ne.
Qed.
