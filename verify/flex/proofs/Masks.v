(** With random masks, E passes for a tweakable random permutation.

    Take a transcript of the ideal world, and any table of F that agrees with it. The masks turn its cipher
    queries into edges of the permutations. They are bad if two edges under different tweaks share an input
    or an output, or if one does so with a direct query. That is at most sigma (sigma + 2 p) equations, each
    of chance at most 2^-256 (MaskCollisions.v). With good masks the transcript is at least as likely in the
    real world as in the ideal one (MaskedEdges.v). *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Permutations Layers.
From Flex Require Import CipherEdges MaskedEdges MaskCollisions.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma cipher_fromE pis hash (x : cipher_query) : cipher_from cipher pis hash x =
  apply (ideal pis (sparkle (cfg (owner x.1.1)))) x.1.2 (x.2 ⊕ mask_of hash x.1.1) ⊕ mask_of hash x.1.1.
Proof. by case: x => [[t inverse] X]; reflexivity. Qed.

Lemma shifts_meet (X Y m m' : block) : (X ⊕ m == Y ⊕ m') = (m ⊕ m' == Y ⊕ X).
Proof. by rewrite (addC X) !add_move addAC. Qed.

Section Transcript.
Variables (names : seq name) (tweaks : seq tweak).
Notation index := 'I_(size tweaks).+1.
Implicit Types (k : index) (f : table names half).

Definition tweak_at k : tweak := nth (Tweak (Subkey 0 (Config OCH false 0 0) [::]) None 0 0) tweaks k.
Lemma slotK t : t \in tweaks -> tweak_at (slot tweaks t) = t.
Proof. by move=> there; rewrite /tweak_at inordK ?ltnS ?index_size ?nth_index. Qed.

Let side k := sparkle (cfg (owner (tweak_at k))).
Let shift f k (X : block) := X ⊕ mask_of (hash_of f) (tweak_at k).

Variables (seen : table names half -> bool) (given : seq (bool * block * block)).
Variables (Es : table tweaks {perm block}) (xs : seq cipher_query).
Hypothesis field : T3.
Hypothesis allowed : forall x, x \in xs -> x.1.1 \in tweaks /\ secret_tweak seen x.1.1.
Let edges := cipher_edges tweaks (ideal_cipher Es).

Lemma agree_real pis f : agree (cipher_from cipher pis (hash_of f)) (ideal_cipher Es) xs =
  holds (map (masked side (shift f)) (edges xs)) pis.
Proof.
rewrite /holds -map_comp all_map; apply: eq_in_all => x /allowed[there _].
rewrite cipher_fromE add_move apply_edge /preim /comp /masked /edge_of /side /shift; cbn [fst snd pred_of_simpl].
by rewrite /= (slotK there); case: (x.1.2).
Qed.

Lemma rare_bad_masks ys : {subset ys <= xs} ->
  rare seen (size ys * (size ys + 2 * size given)) (fun f => bad_masks side (shift f) given (edges ys)).
Proof.
elim: ys => [|x ys IH] sub; first exact: rare_never.
have [there secret] := allowed (sub _ (mem_head _ _)).
have {}sub : {subset ys <= xs} by move=> y old; apply: sub; rewrite inE old orbT.
have hit X Y : rare seen 1 (fun f => shift f (slot tweaks x.1.1) X == Y).
  apply: rare_weaken (rare_mask field (Y ⊕ X) secret) (leqnn _) _ => f.
  by rewrite /shift (slotK there) addC add_move.
pose e := edge_of (slot tweaks x.1.1) x.1.2 x.2 (ideal_cipher Es x).
have direct : rare seen (size given * 2) (fun f => has (meet (masked side (shift f) e)) given).
  by apply: rare_has => e' _; apply: rare_or (hit _ _) (hit _ _).
have others : rare seen (size (edges ys) * 2) (fun f =>
    has (fun e' => (e.1.1 != e'.1.1) && meet (masked side (shift f) e) (masked side (shift f) e')) (edges ys)).
  apply: rare_has => _ /mapP[y /sub/allowed[there' secret'] ->]; rewrite [_ == _](slot_eq _ there).
  case: eqP => differ; first exact: rare_never.
  have collide X Y : rare seen 1 (fun f => shift f (slot tweaks x.1.1) X == shift f (slot tweaks y.1.1) Y).
    apply: rare_weaken (rare_masks field (Y ⊕ X) secret secret' differ) (leqnn _) _ => f.
    by rewrite /shift (slotK there) (slotK there') shifts_meet.
  exact: rare_or (collide _ _) (collide _ _).
apply: rare_weaken (rare_or others (rare_or direct (IH sub))) _ (fun _ => id).
by rewrite size_map [size (_ :: _)]/=; move: (size ys) (size given); clear; lia.
Qed.

Lemma masks_ratio p sigma : (size given <= p)%N -> (size xs <= sigma)%N ->
  (1 - (sigma * (sigma + 2 * p))%N /2^ 256) * (Pr (holds given) * Pr seen * Pr (holds (edges xs))) <=
  Pr (fun w : perms * table names half =>
        [&& holds given w.1, seen w.2 & agree (cipher_from cipher w.1 (hash_of w.2)) (ideal_cipher Es) xs]).
Proof.
move=> few short; pose bad f := bad_masks side (shift f) given (edges xs).
have seldom : rare seen (sigma * (sigma + 2 * p)) bad.
  apply: rare_weaken (rare_bad_masks (fun _ => id)) _ (fun _ => id).
  by rewrite leq_mul // leq_add // leq_mul.
rewrite (mulrAC _ (Pr seen)) mulrCA; set c := Pr (holds given) * _.
apply: (@le_trans _ _ (c * Pr (fun f => seen f && ~~ bad f))).
  apply: ler_wpmul2l; first exact: mulr_ge0 (Pr_ge0 _) (Pr_ge0 _).
  by rewrite mulrBl mul1r ler_subl_addl {1}(Pr_split bad seen) ler_add2r.
rewrite Pr_pair_r -mean_mull; apply: mean_le => f.
case: andP => [[agrees good]|_]; last by rewrite mulr0; apply: Pr_ge0.
have yes : holds (edges xs) Es by rewrite -agree_ideal agree_refl.
rewrite mulr1; apply: le_trans (Pr_masked (fun k => @add_injl _ _) yes good) _.
by apply: Pr_le => pis; rewrite holds_cat agree_real agrees => /andP[-> ->].
Qed.
End Transcript.

Theorem masks_from_field : T3 -> masks_step.
Proof.
move=> field u p sigma secret names tweaks adv limits.
pose w0 : perms * table names half := ([ffun=> 1%g], [ffun=> blank 32]).
pose ideal_world (w : perms * table names half * table tweaks {perm block}) :=
  cipher_oracle w.1.1 (hash_of w.1.2) (ideal_cipher w.2).
apply: (@coefficients _ _ _ _ w0 (w0, [ffun=> 1%g])
  (fun w => cipher_oracle w.1 (hash_of w.2) (cipher_from cipher w.1 (hash_of w.2))) ideal_world adv _ (over_ge0 _ _)).
move=> [[pis f0] Es]; have := limits (ideal_world (pis, f0, Es)); cbv zeta; move: (asked _ _) => xs.
rewrite size_map all_cat => -[[few short _] /andP[public secrets] /andP[_ listed] proper].
pose seen (f : table names half) := agree (hash_of f) (hash_of f0) (lefts (rights xs)).
have allowed x : x \in rights (rights xs) -> x.1.1 \in tweaks /\ secret_tweak seen x.1.1.
  move/(map_f (fun x : cipher_query => x.1.1)) => used; have /andP[there ok] := allP proper _ used.
  do 2!split=> //; move=> n own.
  have masking : n \in flatten (map tweak_names [seq x.1.1 | x : cipher_query <- rights (rights xs)]).
    by apply/flatten_mapP; exists x.1.1.
  have /andP[inside _] := allP listed _ masking; split=> // f v; apply: eq_in_all => m /(allP public).
  by rewrite (hash_redraw _ _ _ inside); case: (n =P m) => // <- /negP[]; apply: (allP secrets).
have {}few : (size (pi_edges pis (lefts xs)) <= p)%N by rewrite size_map.
have := masks_ratio Es field allowed few short; rewrite -!Pr_both.
congr (_ * _ <= _); apply: eq_Pr => w; rewrite agree_cipher_oracle agree_pi; last reflexivity.
by rewrite agree_ideal andbA.
Qed.
