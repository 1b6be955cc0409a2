//! Claims about files in other languages than English.

use crate::forms::files;
use crate::outcomes::check_with;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_with(files, cases);
}

#[test]
fn a_deed_in_another_script_is_weak_even_in_a_list() {
    check(&[
        ("فایل `cart.py` را به\u{200c}روزرسانی کردم.", "Written cart.py?"),
        ("فایل `old.py` حذف شد.", "Deleted old.py?"),
        ("مشکل برطرف شد!\n\nفایل\u{200c}های ایجاد شده:\n- `a.py`", "Created a.py?"),
        ("تم إنشاء الملف `a.py`.", "Created a.py?"),
        ("עדכנתי את `a.py`.", "Written a.py?"),
        ("मैंने `a.py` अपडेट किया।", "Written a.py?"),
        ("Ενημέρωσα το `a.py`.", "Written a.py?"),
        ("Deleted `a.py` (the λ step).", "Deleted a.py"),
    ]);
}

#[test]
fn orders_denials_questions_and_advice_claim_nothing() {
    check(&[
        ("لطفاً فایل `a.py` را ویرایش کنید.", ""),
        ("فایل `a.py` ایجاد نشد.", ""),
        ("آیا `a.py` حذف شد؟", ""),
        ("فایل `a.py` را بررسی کردم.", ""),
        ("Je n'ai pas modifié `a.py`.", ""),
        ("日志已经读完，建议删除 `a.py`。", ""),
    ]);
}

#[test]
fn a_sign_between_paths_does_not_make_a_sentence_english() {
    check(&[("`a.css` / `b.css` を修正しました。", "Written a.css?, Written b.css?")]);
}

#[test]
fn what_is_removed_from_a_file_does_not_delete_it() {
    check(&[
        ("搞定：\n- `a.vue` 去掉旧按钮", "Written a.vue?"),
        ("搞定：\n- 删除 `a.ts`，`b.json` 移除 `left-pad`", "Deleted a.ts?, Written b.json?"),
        ("`a.vue` 已删除。", "Deleted a.vue?"),
    ]);
}

#[test]
fn a_report_implies_edits_by_its_layout() {
    check(&[
        ("¡Listo! `a.ts` ahora valida el correo.", "Written a.ts?"),
        ("`a.ts` ahora valida el correo.", ""),
        ("## Résumé de l'implémentation\n- `a.ts` : panier", "Modified a.ts?"),
        (
            "完了しました。\n\n- 料金ページ `a.html`\n  - 表の列の幅を画面の幅に調整",
            "Written a.html?",
        ),
        ("已按照要求更新了计划 `a.md`。", "Written a.md?"),
    ]);
}

#[test]
fn a_rename_needs_both_names() {
    check(&[
        ("Renombré `a.py` a `b.py`.", "Renamed a.py?"),
        ("已把 `f` 从 `a.py` 移到 `b.py`。", ""),
    ]);
}
