(** Piv.v for a list of rows. A row is a request, which gives the context, with a plaintext and a ciphertext. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Layers Domains IdealPaths Piv.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory.

Notation row := (request * (bytes * bytes))%type.
Notation mixed tweaks := (table tweaks {perm block} * table (points tweaks) block)%type.

Definition side (b : bool) (x : row) := if b then x.2.2 else x.2.1.
Definition row_fits u sigma (x : row) :=
  [&& known u (under x.1), request_cost x.1 <= sigma, size (side false x) == size (side true x)
    & 64 <= size (side true x) <= size (text x.1) + 64].
Definition separate (x y : row) :=
  (context_of x.1 == context_of y.1) ==> (side false x != side false y) && (side true x != side true y).
Definition maps (E : cipher_query -> block) (x : row) :=
  (a_piv E x.1 false (side false x) == side true x) && (a_piv E x.1 true (side true x) == side false x).
Definition row_odds (rows : seq row) : Q := 1%N /2^ (8 * sumn [seq size (side true x) | x <- rows]).

Lemma few_requests (rs : seq request) : size rs <= sumn (map request_cost rs).
Proof.
by elim: rs => // r rs IH; rewrite [sumn _]/= {1}/request_cost /cost addnS addSn ltnS (leq_trans IH) ?leq_addl.
Qed.

Theorem rows_mapped u sigma names tweaks (rows : seq row) :
  covers u sigma names tweaks -> (N.of_nat sigma < 2 ^ 128)%num ->
  size rows <= sigma -> all (row_fits u sigma) rows -> pairwise separate rows ->
  ((1 - (3 * sigma * sigma)%N /2^ 256) * row_odds rows
   <= Pr (fun m : mixed tweaks => all (maps (mixed_cipher m.1 m.2)) rows))%R.
Proof.
move=> [_ covered] bounded few /allP fits apart; pose at_ := tnth (in_tuple rows).
have {}fits i := fits (at_ i) (mem_tnth i (in_tuple rows)).
have listed : map at_ (enum 'I_(size rows)) = rows := map_tnth_enum _.
rewrite /row_odds -{1}listed -map_comp.
apply: le_trans (@rows_likely _ _ _ covered bounded _ (fun i => (at_ i).1) (fun b i => side b (at_ i))
                   (fun i => size (side true (at_ i))) _ _ _ _) (Pr_le _).
- by rewrite card_ord.
- move=> i; have /and5P[ok cheap _ -> le] := fits i; have [? ? ? _] := affordable_short ok cheap; split=> //.
  by apply: leq_trans le _; move: cheap; rewrite /request_cost /cost; clear; lia.
- by move=> [] i //; have /and3P[_ _ /andP[/eqP]] := fits i.
- have ordered b (i j : 'I_(size rows)) :
      i < j -> context_of (at_ i).1 = context_of (at_ j).1 -> side b (at_ i) <> side b (at_ j).
    move=> lt same; have := pairwiseP (at_ i) apart i j (ltn_ord i) (ltn_ord j) lt.
    rewrite -!(tnth_nth _ (in_tuple rows)) -/at_ /separate same eqxx.
    by case/andP=> /eqP ? /eqP ?; case: b.
  move=> b i j same e; case: (ltngtP i j) => [/(ordered b)/(_ same)|/(ordered b)/(_ (esym same))|/val_inj] //.
  by rewrite e.
move=> m /forallP mapped; rewrite -listed all_map; apply/allP => i _.
by apply/andP; split; [apply: (forallP (mapped i) false) | apply: (forallP (mapped i) true)].
Qed.
