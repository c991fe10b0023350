(** T4: a ciphertext that opens in two ways gives a collision of F.

    Dec accepts only if F, on the use [tag_use], gives the end of the ciphertext. That use holds the
    associated data and a public nonce, and a hidden nonce is no input of Dec. So openings that differ
    have different keys, configurations, setup data or uses, and T2 turns these into different paths. *)
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Security.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma opens_checks pis x C : opens open pis x C -> valid (o_cfg x) /\ dec_takes (o_cfg x) (o_nonce x).
Proof. by case/andP=> _; rewrite /open; case: and3P => // -[]. Qed.

(** What Dec compares with the tag is F on [tag_use]. *)
Lemma opens_tag pis x C : opens open pis x C ->
  take (stretch (o_cfg x)) (F (pis (sparkle (o_cfg x))) (o_key x) (o_cfg x) (o_setup x) (tag_use pis x C))
  = drop (size C - stretch (o_cfg x)) C.
Proof.
case/andP=> /negbTE plain; rewrite /open /dec /tag_use plain; case: ifP => // _; case: ifP => // _.
case: (civ_steps _ _); case: ifP => // /eqP e _; rewrite -[RHS]e /F /prf /och_tag /och_next /context.
  by case: (_ == 0).
by case: (_ == 0).
Qed.

Lemma tag_use_inj pis x y C : o_cfg x = o_cfg y ->
  dec_takes (o_cfg x) (o_nonce x) -> dec_takes (o_cfg y) (o_nonce y) ->
  tag_use pis x C = tag_use pis y C -> o_nonce x = o_nonce y /\ o_ad x = o_ad y.
Proof.
rewrite /tag_use /dec_takes => <-; move: (pmac _ _ _) (pmac _ _ _) (och_check _ _ _) (och_check _ _ _) => ? ? ? ?.
case: (_ == 0) => [_ _|/eqP-> /eqP->]; case: (civ_steps _ _); by case.
Qed.

Theorem collision_from_paths : T2 -> T4.
Proof.
case=> as_path _ path_inj _ pis x y C different ox oy.
split; try by rewrite /gives_tag /tag_path /tag_hash -as_path opens_tag.
case: ((sparkle (o_cfg x), o_key x, tag_path pis x C) =P (sparkle (o_cfg y), o_key y, tag_path pis y C)); last by left.
move=> /pair_equal_spec[/pair_equal_spec[same_pi same_key]].
have [[vx nx] [vy ny]] := (opens_checks ox, opens_checks oy).
rewrite {1 2}/tag_path /tag_leaves /tag_hash -same_pi -same_key => /(path_inj _ _ _ _ _ _ _ vx vy)[]; last by right.
move=> /pair_equal_spec[/pair_equal_spec[same_cfg same_setup]] /(tag_use_inj same_cfg nx ny)[same_nonce same_ad].
by rewrite /differ same_cfg same_key same_setup same_nonce same_ad eqxx in different.
Qed.
